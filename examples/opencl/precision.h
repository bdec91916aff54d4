#ifndef PRECISION_H
#define PRECISION_H

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef float pixel_t;
typedef double weight_t;

#endif
