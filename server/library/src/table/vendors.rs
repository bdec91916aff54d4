//! The built-ins of Clang and GCC, and of the compilers' back ends.

use super::*;
use AtomicKind::{Exchange, Load, Store, Update};

#[rustfmt::skip]
pub static ROWS: &[Builtin] = &[
    computes(Operation::Identity, "__builtin_expect").gives(Returns::Argument(0)),
    pure("__builtin_{assume,constant_p,bit_cast,astype,convertvector,shufflevector,offsetof}
        __builtin_{clz,ctz,ffs,popcount,parity}{,l,ll} __builtin_{bswap,bitreverse}{16,32,64}
        __builtin_rotate{left,right}{32,64} __builtin_{inf,huge_val,fabs,fma,sqrt,fmin,fmax}{,f}
        __builtin_is{nan,inf,finite}"),
    inert("__builtin_{memcpy,memset,prefetch,assume_aligned,nan,nanf,printf}
        __builtin_nontemporal_{load,store} __builtin_{add,sub,mul}_overflow"),
    exit("__builtin_{trap,unreachable}"),
    atomic(Load, "__atomic_load{,_n}"),
    atomic(Store, "__atomic_store{,_n}"),
    atomic(Exchange, "__atomic_{,compare_}exchange{,_n} __sync_{val,bool}_compare_and_swap"),
    atomic(Update, "__atomic_fetch_{add,sub,and,or,xor} __sync_fetch_and_{add,sub,and,or,xor}"),
    fence("__atomic_thread_fence __sync_synchronize"),

    inert("__nvvm_read_ptx_sreg_*").by("nvidia"),
    unknown("__nvvm_* sycl::ext::oneapi::experimental::cuda::*").by("nvidia"),

    pure("__builtin_amdgcn_{sdot2,sdot4,sdot8,udot2,udot4,udot8,sudot4,fdot2,perm,alignbit}
        __builtin_amdgcn_{alignbyte,ubfe,sbfe,rcp,rcpf,rsq,rsqf,sinf,cosf,fmed3f}").by("amd"),
    inert("__builtin_amdgcn_{cvt_pk_u8_f32,cvt_pkrtz,fractf,ldexpf,exp2f,logf,sqrtf,lerp,sad_u8,msad_u8}
        __ockl_{mul24,mul_hi}_{u,i}32 __ockl_{clz,ctz,popcount}_u{32,64}").by("amd"),
    inert("__ocml_* __builtin_amdgcn_{workitem_id_,workgroup_id_,workgroup_size_,mbcnt_}*
        __builtin_amdgcn_{readlane,readfirstlane,ds_bpermute,ds_permute,ds_swizzle,mov_dpp}
        __builtin_amdgcn_{update_dpp,sched_barrier,s_sleep,wavefrontsize}").by("amd"),
    fence("__builtin_amdgcn_fence").by("amd"),
    unknown("__builtin_amdgcn_* __ockl_*").by("amd"),

    unknown("__builtin_IB_* sycl::ext::intel::esimd::*").by("intel"),
];
