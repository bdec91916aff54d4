#ifndef PRECISION_H
#define PRECISION_H

typedef float pixel_t;
typedef double weight_t;

#endif
