#ifndef GPULINT_UNKNOWN
#define GPULINT_UNKNOWN
extern "C++" {
struct gpulint_unknown {
    gpulint_unknown() = default;
    template <class T> constexpr gpulint_unknown(const T &) {}
    constexpr operator int() const { return 0; }
    bool operator==(decltype(nullptr)) const;
    bool operator!=(decltype(nullptr)) const;
};
}
#endif
