- id: gpulint
  name: gpulint
  description: Check OpenCL C, CUDA and SYCL code. Builds gpulint on first use.
  entry: gpulint check --force-exclude
  language: python
  files: &files '(?i)(\.(cl|clh|ocl|opencl|cuh?|c|cc|cpp|cxx|sycl|h|hh|hpp|hxx|inl|ipp|tpp|mk|cmake)|(^|/)((GNU)?Makefile|CMakeLists\.txt|gpulint\.toml))$'
  # One process merges the findings in shared headers, and uses every core by itself.
  require_serial: true

- id: gpulint-system
  name: gpulint
  description: Check OpenCL C, CUDA and SYCL code with the gpulint on the PATH.
  entry: gpulint check --force-exclude
  language: system
  files: *files
  require_serial: true
