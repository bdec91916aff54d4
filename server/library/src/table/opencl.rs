//! OpenCL C, with the extensions of Khronos and of the vendors.

use super::*;
use crate::{DEVICE_ENQUEUE, GENERIC_POINTERS, PIPES, SUB_GROUPS};
use AtomicKind::{Exchange, Load, Store, Update};
use Quantity::*;
use Returns::{Argument, Common};
use Scalars as S;
use Traits as T;
use gpulint_base::ClVersion as V;

const COLLECTIVES: &str = "__opencl_c_work_group_collective_functions";

/// OpenCL 1's atomics: `atom_` ones take integers of 32 and 64 bits, `atomic_` ones of 32.
const NO_INTEGER: S = S::SHORT.union(S::HALF).union(S::DOUBLE);
const LONGS: S = S::LONG.union(S::UNSIGNED_LONG);

#[rustfmt::skip]
pub static ROWS: &[Builtin] = &[
    position(LocalId, "get_local_id"),
    position(GlobalId, "get_global_id"),
    position(GroupId, "get_group_id"),
    position(GroupSize, "get_local_size"),
    position(GroupCount, "get_num_groups"),
    position(GlobalSize, "get_global_size"),
    linear(LocalId, "get_local_linear_id").since(V::V2_0),
    linear(GlobalId, "get_global_linear_id").since(V::V2_0),
    inert("get_work_dim").of("uint"),
    inert("get_global_offset").since(V::V1_1),
    inert("get_enqueued_local_size").of("size_t").since(V::V2_0),

    computes(Operation::Min, "min").takes(Operands::Numbers),
    computes(Operation::Max, "max").takes(Operands::Numbers),
    computes(Operation::Ceil, "ceil").gives(Returns::Real).takes(Operands::Reals),
    pure("clamp").gives(Common).takes(Operands::Numbers),
    pure("abs abs_diff").gives(Returns::Unsigned).takes(Operands::Integers),
    pure("rotate").gives(Common).takes(Operands::Integers),
    pure("{add,sub,mad}_sat hadd rhadd {mad,mul}_hi").takes(Operands::Integers),
    pure("mul24 mad24").gives(Common),
    real("acos asin atan atan2 cbrt copysign cos cosh erf erfc exp exp2 exp10 expm1 fabs fdim floor
        fma fmax fmin fmod hypot log log2 log10 log1p mad mix pow powr remainder rint round rsqrt
        sin sinh smoothstep sqrt step tan tanh trunc {acos,asin,atan}{h,pi} atan2pi {cos,sin,tan}pi
        degrees radians lgamma tgamma logb nextafter sign"),
    real("minmag maxmag").since(V::V1_1),
    pure("cross normalize fast_normalize bitselect
        {native,half}_{cos,divide,exp,exp2,exp10,log,log2,log10,powr,recip,rsqrt,sin,sqrt,tan}")
        .gives(Returns::Real),
    pure("all any dot {,fast_}{distance,length} select ldexp pown rootn ilogb nan upsample clz ctz
        signbit vec_step is{equal,notequal,lessgreater,finite,inf,nan,normal,ordered,unordered}
        is{greater,less}{,equal}"),
    pure("shuffle shuffle2").since(V::V1_1),
    pure("popcount").since(V::V1_2),
    pure("convert_{,u}{char,short,int,long}{,2,3,4,8,16}{,_sat}{,_rte,_rtz,_rtp,_rtn}
        convert_{half,float,double}{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}
        as_{,u}{char,short,int,long}{,2,3,4,8,16} as_{half,float,double}{,2,3,4,8,16}")
        .gives(Returns::Spelled),
    pure("as_{size,ptrdiff,intptr,uintptr}_t"),
    inert("fract frexp lgamma_r modf remquo sincos prefetch"),
    inert("printf").is(T::PRINTS).since(V::V1_2),

    inert("vload3 vstore3").since(V::V1_1),
    inert("v{load,store}{2,4,8,16} vstore{,a}_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}"),
    inert("vload{,a}_half{,2,3,4,8,16}").gives(Returns::Floats),
    inert("to_{global,local,private} get_fence").feature(GENERIC_POINTERS),
    inert("read_image{f,i,ui,h} get_image_{width,height,depth,dim,array_size,num_samples}
        get_image_{channel_data_type,channel_order,num_mip_levels}"),
    inert("write_image{f,i,ui,h}").is(T::WRITES_IMAGE),

    barrier(GROUP, Fences::Argument, "barrier"),
    barrier(GROUP, Fences::Argument, "work_group_barrier").since(V::V2_0),
    fence("{,read_,write_}mem_fence"),
    fence("atomic_work_item_fence").since(V::V2_0),
    uniform(GROUP, "async_work_group_copy").is(T::STARTS_COPY),
    uniform(GROUP, "async_work_group_strided_copy").is(T::STARTS_COPY).since(V::V1_1),
    uniform(GROUP, "async_work_group_copy_{2D2D,3D3D}").is(T::STARTS_COPY),
    uniform(GROUP, "wait_group_events").is(T::ENDS_COPY),
    uniform(GROUP, "work_group_{all,any,broadcast}
        work_group_reduce_{add,min,max,mul,and,or,xor,logical_and,logical_or,logical_xor}")
        .gives(Argument(0)).feature(COLLECTIVES),
    varying(GROUP, "work_group_scan_{in,ex}clusive_{add,min,max,mul,and,or,xor}
        work_group_scan_{in,ex}clusive_logical_{and,or,xor}")
        .gives(Argument(0)).feature(COLLECTIVES),

    atomic(Update, "atom_{add,sub,inc,dec}").lacks(&[NO_INTEGER, S::FLOAT]).is(T::BASE_ATOMIC),
    atomic(Update, "atom_{min,max,and,or,xor}").lacks(&[NO_INTEGER, S::FLOAT]).is(T::EXTENDED_ATOMIC),
    atomic(Exchange, "atom_cmpxchg").lacks(&[NO_INTEGER, S::FLOAT]).is(T::BASE_ATOMIC),
    atomic(Exchange, "atom_xchg").lacks(&[NO_INTEGER]).is(T::BASE_ATOMIC),
    atomic(Update, "atomic_{add,sub,inc,dec}")
        .lacks(&[NO_INTEGER, S::FLOAT, LONGS]).is(T::BASE_ATOMIC).since(V::V1_1),
    atomic(Update, "atomic_{min,max,and,or,xor}")
        .lacks(&[NO_INTEGER, S::FLOAT, LONGS]).is(T::EXTENDED_ATOMIC).since(V::V1_1),
    atomic(Exchange, "atomic_cmpxchg")
        .lacks(&[NO_INTEGER, S::FLOAT, LONGS]).is(T::BASE_ATOMIC).since(V::V1_1),
    atomic(Exchange, "atomic_xchg").lacks(&[NO_INTEGER, LONGS]).is(T::BASE_ATOMIC).since(V::V1_1),
    atomic(Load, "atomic_load{,_explicit}").since(V::V2_0),
    atomic(Store, "atomic_init atomic_{store,flag_clear}{,_explicit}").since(V::V2_0),
    atomic(Exchange, "atomic_{exchange,flag_test_and_set}{,_explicit}
        atomic_compare_exchange_{weak,strong}{,_explicit}").since(V::V2_0),
    atomic(Update, "atomic_fetch_{add,sub,or,xor,and,min,max}{,_explicit}").since(V::V2_0),

    inert("enqueue_{kernel,marker} get_default_queue ndrange_{1,2,3}D {retain,release}_event
        create_user_event is_valid_event set_user_event_status capture_event_profiling_info
        get_kernel_{work_group_size,preferred_work_group_size_multiple}
        get_kernel_{sub_group_count,max_sub_group_size}_for_ndrange").feature(DEVICE_ENQUEUE),
    inert("{,reserve_,commit_}{read,write}_pipe get_pipe_{num,max}_packets is_valid_reserve_id")
        .feature(PIPES),
    uniform(GROUP, "work_group_{reserve,commit}_{read,write}_pipe").feature(PIPES),
    uniform(SUB_GROUP, "sub_group_{reserve,commit}_{read,write}_pipe").feature(PIPES),

    position(Lane, "get_sub_group_local_id").of("uint").under(SUB_GROUPS),
    position(SubGroupId, "get_sub_group_id").of("uint").under(SUB_GROUPS),
    position(SubGroupSize, "get_{,max_}sub_group_size").of("uint").under(SUB_GROUPS),
    inert("get_{,enqueued_}num_sub_groups").of("uint").under(SUB_GROUPS),
    barrier(SUB_GROUP, Fences::Argument, "sub_group_barrier").under(SUB_GROUPS),
    uniform(SUB_GROUP, "sub_group_{all,any,broadcast} sub_group_reduce_{add,min,max}")
        .gives(Argument(0)).under(SUB_GROUPS),
    varying(SUB_GROUP, "sub_group_scan_{in,ex}clusive_{add,min,max}")
        .gives(Argument(0)).under(SUB_GROUPS),
    // Not every work-item of the sub-group has to call the rest.
    inert("sub_group_shuffle{,_xor}").under(&["cl_khr_subgroup_shuffle"]),
    inert("sub_group_shuffle_{up,down}").under(&["cl_khr_subgroup_shuffle_relative"]),
    inert("sub_group_{,clustered_}rotate").under(&["cl_khr_subgroup_rotate"]),
    inert("sub_group_{inverse_ballot,broadcast_first,non_uniform_broadcast}
        sub_group_ballot{,_bit_extract,_bit_count,_inclusive_scan,_exclusive_scan,_find_lsb,_find_msb}
        get_sub_group_{eq,ge,gt,le,lt}_mask").under(&["cl_khr_subgroup_ballot"]),
    inert("sub_group_elect sub_group_non_uniform_{all,any,all_equal}")
        .under(&["cl_khr_subgroup_non_uniform_vote"]),
    inert("sub_group_non_uniform_{reduce,scan_inclusive,scan_exclusive}_{add,mul,min,max}
        sub_group_non_uniform_{reduce,scan_inclusive,scan_exclusive}_{,logical_}{and,or,xor}")
        .under(&["cl_khr_subgroup_non_uniform_arithmetic"]),
    inert("sub_group_clustered_reduce_{add,mul,min,max} sub_group_clustered_reduce_{,logical_}{and,or,xor}")
        .under(&["cl_khr_subgroup_clustered_reduce"]),

    pure("dot_acc_sat dot{,_acc_sat}_4x8packed_{uu_uint,ss_int,us_int,su_int}")
        .under(&["cl_khr_integer_dot_product"]),
    pure("bitfield_insert bitfield_extract_{,un}signed bit_reverse").under(&["cl_khr_extended_bit_ops"]),
    inert("clock_read{,_hilo}_{device,work_group,sub_group}"),
    pure("amd_{bfe,bfm,max3,min3,median3,msad,qsad,mqsad,sadw,sadd}").under(&["cl_amd_media_ops2"]),
    pure("amd_{pack,bitalign,bytealign,lerp,sad,sad4,sadhi} amd_unpack{0,1,2,3}")
        .under(&["cl_amd_media_ops"]),
    inert("intel_sub_group_shuffle{,_up,_down,_xor}
        intel_sub_group_block_{read,write}{,_uc,_us,_ui,_ul}{,2,4,8,16}").under(&["cl_intel_subgroups"]),
    unknown("intel_sub_group_*").under(&["cl_intel_subgroups"]),
    pure("intel_convert_as_bfloat16_float intel_convert_bfloat16_as_ushort"),
    pure("arm_dot{,_acc,_acc_sat}").under(&["cl_arm_integer_dot_product_int8"]),
    inert("arm_get_core_id").under(&["cl_arm_core_id"]),
    inert("qcom_sub_group_shuffle*").under(&["cl_qcom_subgroup_shuffle"]),
    pure("qcom_{,u}dot8*").under(&["cl_qcom_dot_product8"]),
    inert("qcom_{read,write}_image*").under(&["cl_qcom_vector_image_ops"]),
    inert("qcom_get_physical_sub_group_id"),

    // C's, which OpenCL C lacks.
    exit("exit abort").is(T::HOST_ONLY),
    unknown("time puts putchar fflush fopen fclose fread fwrite fgets getenv system atoi atof strtol
        strtod sleep usleep drand48 qsort rand srand malloc calloc free strlen strcmp {f,s}printf
        {sqrt,fabs,exp,log,pow,sin,cos,tan,floor,ceil,fmin,fmax}f").is(T::HOST_ONLY),
];
