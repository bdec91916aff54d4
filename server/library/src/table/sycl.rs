//! SYCL, with oneAPI's common extensions and the helpers of code that was migrated from CUDA.

use super::*;
use crate::{Choice, Submission};
use AtomicKind::{Exchange, Load, Store, Update};
use Quantity::*;
use Returns::{Argument, Common, Instance, Like};
use Traits as T;

const fn submit(submission: Submission, names: Names) -> Builtin {
    Builtin::new(Effect::Submit(submission), names).of("sycl::event").is(T::RUNTIME)
}

const fn chooses(choice: Choice, names: Names) -> Builtin {
    Builtin::new(Effect::Chooses(choice), names).of("sycl::detail::if_architecture_helper")
}

const fn transfer(source: Option<usize>, destination: usize, bytes: bool, names: Names) -> Builtin {
    runtime(Host::Transfers { source, destination, counts_bytes: bytes }, names).of("sycl::event")
}

const fn allocator(place: Place, size: usize, names: Names) -> Builtin {
    allocates(place, Release::SyclFree, Some(size), names).is(T::RUNTIME)
}

#[rustfmt::skip]
pub static ROWS: &[Builtin] = &[
    // With no dimension as their argument, these give an id or a range.
    position(LocalId, "sycl::{nd_item,group,h_item}.get_local_id sycl::nd_item.get_local").of("sycl::id"),
    position(GlobalId, "sycl::{nd_item,h_item}.get_global_id sycl::item.get_id sycl::nd_item.get_global").of("sycl::id"),
    position(GroupId, "sycl::{nd_item,group}.get_group_id sycl::group.get_id").of("sycl::id"),
    position(GroupId, "sycl::nd_item.get_group").gives(Like("sycl::group")),
    position(GroupSize, "sycl::{nd_item,group}.get_local_range").of("sycl::range"),
    position(GroupCount, "sycl::{nd_item,group}.get_group_range sycl::nd_item.get_num_groups").of("sycl::range"),
    position(GlobalSize, "sycl::nd_item.get_global_range sycl::item.get_range").of("sycl::range"),
    position(Lane, "sycl::sub_group.get_local_id").of("sycl::id"),
    position(SubGroupId, "sycl::sub_group.get_group_id").of("sycl::id"),
    position(SubGroupSize, "sycl::sub_group.get_{,max_}local_range").of("sycl::range"),
    linear(LocalId, "sycl::{nd_item,group}.get_local_linear_id"),
    linear(GlobalId, "sycl::nd_item.get_global_linear_id sycl::item.get_linear_id"),
    linear(GroupId, "sycl::{nd_item,group}.get_group_linear_id sycl::group.get_linear_id"),
    linear(GroupSize, "sycl::group.get_local_linear_range"),
    linear(GroupCount, "sycl::group.get_group_linear_range"),
    linear(Lane, "sycl::sub_group.get_local_linear_id"),
    linear(SubGroupId, "sycl::sub_group.get_group_linear_id"),
    linear(SubGroupSize, "sycl::sub_group.get_local_linear_range"),
    inert("sycl::reducer.{combine,identity}"),
    inert("sycl::nd_item.get_sub_group sycl::ext::oneapi::{,experimental::}this_sub_group
        sycl::{ext::oneapi::this_work_item::get,khr::this}_sub_group").of("sycl::sub_group"),
    inert("sycl::ext::oneapi::{this_work_item::get,experimental::this}_nd_item sycl::khr::this_nd_item")
        .gives(Instance("sycl::nd_item")),
    inert("sycl::ext::oneapi::{this_work_item::get_work,experimental::this}_group sycl::khr::this_group")
        .gives(Instance("sycl::group")),
    inert("sycl::nd_item.ext_oneapi_get_root_group").of("sycl::ext::oneapi::experimental::root_group"),

    barrier(GIVEN, Fences::All, "sycl::group_barrier"),
    barrier(GIVEN, Fences::Argument, "sycl::{nd_item,sub_group}.barrier"),
    fence("sycl::atomic_fence sycl::{nd_item,group}.mem_fence"),
    uniform(GIVEN, "sycl::{group_broadcast,reduce_over_group}").gives(Argument(1)),
    uniform(GIVEN, "sycl::{any,all,none}_of_group sycl::joint_{any,all,none}_of sycl::joint_reduce
        sycl::ext::oneapi::group_ballot"),
    varying(GIVEN, "sycl::{in,ex}clusive_scan_over_group sycl::{select_from_group,permute_group_by_xor}
        sycl::shift_group_{left,right}
        dpct::{select_from_sub_group,permute_sub_group_by_xor} dpct::shift_sub_group_{left,right}")
        .gives(Argument(1)),
    varying(GIVEN, "sycl::joint_{in,ex}clusive_scan sycl::sub_group.shuffle{,_up,_down,_xor}
        sycl::ext::oneapi::experimental::{sort_over_group,joint_sort}"),
    varying(GIVEN, "sycl::ext::oneapi::experimental::group_{load,store}
        sycl::ext::oneapi::experimental::matrix::joint_matrix_{load,store,mad,fill,copy,prefetch}")
        .is(T::BY_REFERENCE),
    uniform(GIVEN, "sycl::{nd_item,group}.async_work_group_copy").is(T::STARTS_COPY),
    uniform(GIVEN, "sycl::{nd_item,group}.wait_for").is(T::ENDS_COPY),
    uniform(GROUP, "sycl::device_event.wait").is(T::ENDS_COPY),
    unknown("sycl::group.parallel_for_work_item"),
    chooses(Choice::Listed, "sycl::ext::oneapi::experimental::if_architecture_is
        sycl::detail::if_architecture_helper.else_if_architecture_is"),
    chooses(Choice::Ordered, "sycl::ext::oneapi::experimental::if_architecture_is_{lt,le,gt,ge,between}
        sycl::detail::if_architecture_helper.else_if_architecture_is_{lt,le,gt,ge,between}"),
    chooses(Choice::Rest, "sycl::detail::if_architecture_helper.otherwise"),
    Builtin::new(Effect::LocalMemory, "sycl::ext::oneapi::group_local_memory{,_for_overwrite}")
        .gives(Instance("sycl::multi_ptr")),

    atomic_method(Load, "sycl::{atomic,atomic_ref,ext::oneapi::atomic_ref}.load"),
    atomic_method(Store, "sycl::{atomic,atomic_ref,ext::oneapi::atomic_ref}.store"),
    atomic_method(Exchange, "sycl::{atomic,atomic_ref,ext::oneapi::atomic_ref}.exchange"),
    atomic(Exchange, "sycl::{atomic,atomic_ref,ext::oneapi::atomic_ref}.compare_exchange_{weak,strong}")
        .of("bool").is(T::BY_REFERENCE),
    atomic_method(Update,
        "sycl::{atomic,atomic_ref,ext::oneapi::atomic_ref}.fetch_{add,sub,and,or,xor,min,max}"),
    atomic(Load, "sycl::atomic_load"),
    atomic(Store, "sycl::atomic_store"),
    atomic(Exchange, "{sycl,dpct,syclcompat}::atomic_{exchange,compare_exchange_strong}"),
    atomic(Update, "{sycl,dpct,syclcompat}::atomic_fetch_{add,sub,and,or,xor,min,max,compare_inc}"),

    computes(Operation::Min, "{sycl,dpct}::min"),
    computes(Operation::Max, "{sycl,dpct}::max"),
    computes(Operation::Ceil, "sycl::ceil").gives(Returns::Real),
    pure("sycl::{abs,clamp,mul24,mad24,rotate}").gives(Common),
    pure("sycl::{acos,asin,atan,cos,sin,tan}{,h,pi} sycl::atan2{,pi} sycl::{exp,log}{,2,10}
        sycl::{cbrt,copysign,cross,degrees,erf,erfc,expm1,fabs,fdim,floor,fma,fmax,fmin,fmod,hypot}
        sycl::{lgamma,log1p,logb,mad,maxmag,minmag,mix,nextafter,normalize,pow,powr,radians,remainder}
        sycl::{rint,round,rsqrt,sign,smoothstep,sqrt,step,tgamma,trunc,bitselect}
        sycl::{native,half_precision}::{cos,divide,exp,exp2,exp10,log,log2,log10,powr,recip,rsqrt}
        sycl::{native,half_precision}::{sin,sqrt,tan}").gives(Returns::Real),
    pure("sycl::{abs_diff,add_sat,sub_sat,mad_sat,hadd,rhadd,mad_hi,mul_hi,clz,ctz,popcount,upsample}
        sycl::{all,any,dot,select,ldexp,pown,rootn,ilogb,nan,signbit} sycl::{,fast_}{distance,length}
        sycl::fast_normalize sycl::is{equal,notequal,lessgreater,finite,inf,nan,normal,ordered,unordered}
        sycl::is{greater,less}{,equal} sycl::ext::intel::math::* sycl::ext::oneapi::dot_acc
        sycl::ext::oneapi::experimental::native::{tanh,exp2}
        sycl::ext::oneapi::experimental::{ceil,cos,exp,exp2,exp10,fabs,floor,fma,fmax,fmin,isnan}
        sycl::ext::oneapi::experimental::{log,log2,log10,rint,rsqrt,sin,sqrt,trunc}
        sycl::ext::oneapi::{bfloat16,plus,minimum,maximum} sycl::vec.{convert,as}
        sycl::{plus,multiplies,minimum,maximum,bit_and,bit_or,bit_xor}.* dpct::{pow,dp4a}"),
    pure("sycl::bit_cast").gives(Returns::Written),
    Builtin::new(Effect::Computes(Operation::LoadLanes), "sycl::vec.load"),
    Builtin::new(Effect::Computes(Operation::StoreLanes), "sycl::vec.store"),
    Builtin::new(Effect::Computes(Operation::Setting), "sycl::kernel_handler.get_specialization_constant"),
    inert("sycl::{fract,frexp,lgamma_r,modf,remquo,sincos,address_space_cast,make_ptr}
        sycl::vec.{swizzle,size} sycl::ext::oneapi::experimental::printf"),
    inert("sycl::vec.*").gives(Returns::Swizzle),
    inert("sycl::{range,buffer,accessor,local_accessor,host_accessor,marray,span}.size").of("size_t"),
    inert("sycl::{,local_,host_}accessor.{get_pointer,get_multi_ptr} sycl::span.data
        sycl::{multi,global,local,private,constant}_ptr.{get,get_raw,get_decorated}")
        .gives(Returns::ElementPointer),
    inert("sycl::{device,platform}.has{,_extension}").of("bool"),
    inert("sycl::{id,range,nd_range,item,h_item,nd_item,group,sub_group,device,platform}.*"),

    submit(Submission::Single, "sycl::{queue,handler}.single_task
        sycl::ext::oneapi::experimental::single_task"),
    submit(Submission::Range, "sycl::{queue,handler}.parallel_for
        sycl::ext::oneapi::experimental::{parallel_for,nd_launch}"),
    submit(Submission::Hierarchical, "sycl::handler.parallel_for_work_group"),
    runtime(Host::SubmitsGroup, "sycl::queue.submit").of("sycl::event"),
    transfer(Some(1), 0, true, "sycl::{queue,handler}.memcpy"),
    transfer(None, 0, true, "sycl::{queue,handler}.memset"),
    transfer(Some(0), 1, false, "sycl::{queue,handler}.copy"),
    transfer(None, 0, false, "sycl::{queue,handler}.fill"),
    runtime(Host::RunsOnHost, "sycl::handler.{host_task,interop_task,codeplay_host_task}
        sycl::handler.ext_codeplay_enqueue_native_command
        sycl::handler.{hipSYCL,AdaptiveCpp}_enqueue_custom_operation"),
    runtime(Host::DependsOn, "sycl::handler.depends_on"),
    runtime(Host::Reduction, "sycl::reduction"),
    runtime(Host::Awaits, "sycl::{queue,event}.wait{,_and_throw}"),
    runtime(Host::Accessor { is_for_host: false }, "sycl::buffer.get_access")
        .gives(Like("sycl::accessor")),
    runtime(Host::Accessor { is_for_host: true }, "sycl::buffer.get_host_access").waiting(Wait::Host),
    runtime(Host::Inspects, "sycl::buffer.get_range").gives(Returns::Range),
    runtime(Host::Inspects, "sycl::queue.get_device").of("sycl::device"),
    runtime(Host::Inspects, "sycl::queue.get_context").of("sycl::context"),
    runtime(Host::Inspects, "sycl::queue.{get_info,get_backend,get_property,has_property,is_in_order}"),
    api(Wait::Host, "sycl::queue.prefetch").of("sycl::event"),
    allocator(Place::Device, 0, "sycl::malloc_device"),
    allocator(Place::Managed, 0, "sycl::malloc_shared"),
    allocator(Place::Pinned, 0, "sycl::malloc_host"),
    allocator(Place::Device, 1, "sycl::aligned_alloc_device"),
    allocator(Place::Managed, 1, "sycl::aligned_alloc_shared"),
    allocator(Place::Pinned, 1, "sycl::aligned_alloc_host"),
    api(Wait::No, "sycl::{malloc,aligned_alloc}").gives(Returns::Memory).is(T::HEAP),
    runtime(Host::Frees(Release::SyclFree), "sycl::free").is(T::HEAP),

    // An extension that is not listed may be an operation of a group.
    unknown("sycl::{ext,khr,detail,intel,INTEL,ONEAPI}::*").is(T::RUNTIME),
    api(Wait::Host, "sycl::*"),
];
