- id: gpulint
  name: gpulint
  description: Check OpenCL C, CUDA, HIP and SYCL code. Builds gpulint on first use.
  entry: gpulint check --force-exclude
  language: python
  files: &files '(?i)(\.(cl|clh|ocl|opencl|cuh?|hip|c|cc|cpp|cxx|c\+\+|sycl|h|hh|hpp|hxx|h\+\+|inc|inl|ipp|tpp|in|py|rs|ma?k|cmake)|(^|/)((GNU)?Makefile|CMakeLists\.txt|compile_commands\.json|(gpulint|pyproject)\.toml))$'
  # One process merges the findings in shared headers, and uses every core by itself.
  require_serial: true

- id: gpulint-system
  name: gpulint
  description: Check OpenCL C, CUDA, HIP and SYCL code with the gpulint on the PATH.
  entry: gpulint check --force-exclude
  language: system
  files: *files
  require_serial: true
