//! OpenCL's host API, in C and in C++.

use super::*;
use Host::*;
use Traits as T;

#[rustfmt::skip]
pub static ROWS: &[Builtin] = &[
    runtime(CreatesBuffer, "clCreateBuffer"),
    runtime(Retains, "clRetainMemObject"),
    runtime(Frees(Release::MemObject), "clReleaseMemObject"),
    runtime(TransfersBuffer { is_read: true }, "clEnqueueReadBuffer").is(T::FALLIBLE),
    runtime(TransfersBuffer { is_read: false }, "clEnqueueWriteBuffer").is(T::FALLIBLE),
    runtime(TransfersBuffer { is_read: true }, "cl::CommandQueue.enqueueReadBuffer"),
    runtime(TransfersBuffer { is_read: false }, "cl::CommandQueue.enqueueWriteBuffer"),
    runtime(CreatesKernel, "clCreateKernel"),
    runtime(SetsArgument, "clSetKernelArg").is(T::FALLIBLE),
    runtime(SetsArgument, "cl::Kernel.setArg"),
    runtime(LocalArgument, "cl::Local"),
    runtime(EnqueuesKernel, "clEnqueue{NDRangeKernel,Task}").is(T::FALLIBLE),
    runtime(EnqueuesKernel, "cl::CommandQueue.enqueue{NDRangeKernel,Task}"),
    runtime(Inspects, "cl{ReleaseKernel,GetKernelInfo,GetKernelWorkGroupInfo,Flush} cl::CommandQueue.flush"),
    runtime(Inspects, "clFinish cl::CommandQueue.finish").waiting(Wait::Host),

    api(Wait::Host, "clBuildProgram clSetKernelArgSVMPointer
        clEnqueue{Read,Write,Copy}{BufferRect,Image} clEnqueue{Copy,Fill,Map}Buffer clEnqueue{Fill,Map}Image
        clEnqueueCopy{ImageToBuffer,BufferToImage} clEnqueue{UnmapMemObject,MigrateMemObjects,NativeKernel}
        clEnqueue{Marker,Barrier}{,WithWaitList} clEnqueueWaitForEvents clEnqueue{Acquire,Release}GLObjects
        clEnqueueSVM{Free,Memcpy,MemFill,Map,Unmap,MigrateMem}").is(T::FALLIBLE),
    api(Wait::Host, "clWaitForEvents clGetEvent{,Profiling}Info clSet{EventCallback,UserEventStatus}
        clRelease{CommandQueue,Context} clSVMFree"),
    api(Wait::No, "clGet{Platform,Device}IDs clGetSupportedImageFormats clUnloadPlatformCompiler
        clGet{Platform,Device,Context,CommandQueue,MemObject,Image,Pipe,Sampler,Program,ProgramBuild}Info
        clGetKernel{Arg,SubGroup}Info clGetExtensionFunctionAddress{,ForPlatform}
        clCreate{Context,ContextFromType,SubDevices,SubBuffer,Image2D,Image3D,Pipe,UserEvent}
        clCreate{CommandQueue,Sampler,Image}{,WithProperties} clCreateBufferWithProperties
        clCreateProgramWith{Source,Binary,BuiltInKernels,IL} clCreateKernelsInProgram clCloneKernel
        cl{Compile,Link}Program clRetain{Context,CommandQueue,Kernel} clSVMAlloc clSetKernelExecInfo
        cl{Retain,Release}{Device,Program,Sampler,Event}"),
    api(Wait::Host, "cl::*"),
];
