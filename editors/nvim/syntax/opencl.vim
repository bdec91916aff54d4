" OpenCL C: C, with its qualifiers, types and built-ins.
if exists('b:current_syntax')
  finish
endif

runtime! syntax/c.vim

syntax keyword openclQualifier kernel global local constant private generic pipe
syntax keyword openclQualifier __kernel __global __local __constant __private __generic
syntax keyword openclQualifier read_only write_only read_write __read_only __write_only __read_write

syntax keyword openclType uchar ushort uint ulong half sampler_t event_t queue_t ndrange_t
syntax keyword openclType clk_event_t reserve_id_t cl_mem_fence_flags
syntax match openclType '\v<%(u?char|u?short|u?int|u?long|half|float|double)%(2|3|4|8|16)>'
syntax match openclType '\v<image[123]d%(_array|_buffer)?%(_msaa)?%(_depth)?_t>'

syntax keyword openclConstant MAXFLOAT
syntax match openclConstant '\v<%(CLK_\w+|CL_VERSION_\d_\d|memory_%(order|scope)_\w+|M_\w+_[FH])>'
syntax match openclConstant '\v<%(cl_%(khr|ext|amd|arm|intel|nv)_|__opencl_c_)\w+'
syntax match openclFloat '\v%(<\d+\.\d*|\.\d+)%([eE][-+]?\d+)?[hH]>'

syntax keyword openclBuiltin barrier mem_fence read_mem_fence write_mem_fence
syntax match openclBuiltin '\v<get_%(work_dim|num_groups|%(global|local|group|sub_group)_\w+)\ze\s*\('
syntax match openclBuiltin '\v<%(work_group_|sub_group_|atomic_|atom_|convert_|native_|vload|vstore)\w+\ze\s*\('
syntax match openclBuiltin '\v<%(read|write)_image%(f|h|u?i)>'

highlight default link openclQualifier StorageClass
highlight default link openclType Type
highlight default link openclConstant Constant
highlight default link openclFloat Float
highlight default link openclBuiltin Function

let b:current_syntax = 'opencl'
