//! Where HIP's device functions differ from CUDA's. Its runtime has CUDA's rows, under other names.

use super::*;
use AtomicKind::{Exchange, Load, Store, Update};
use Scalars as S;
use Traits as T;

#[rustfmt::skip]
pub static ROWS: &[Builtin] = &[
    // A mask has 64 bits on every processor.
    uniform(SUB_GROUP, "__ballot_sync").of("ulong").is(T::MASKED),
    inert("__{ballot,ballot64,activemask,match_any,match_all} __lanemask_{lt,gt,eq}").of("ulong"),
    inert("__shfl{,_up,_down,_xor}").gives(Returns::Argument(0)).is(T::SHUFFLE),
    linear(Quantity::Lane, "__lane_id").of("uint"),
    pure("__bit{extract,insert}_u{32,64} __lastbit_u32_u64 amd_mixed_dot"),
    inert("__smid __clock{,64} wall_clock64"),
    exit("{,std::}abort"),

    atomic(Update, "atomic{Add,Sub}{,_system}").lacks(&[S::SHORT, S::LONG]).is(T::DEVICE_ONLY),
    atomic(Update, "atomic{Min,Max}{,_system}").lacks(&[S::SHORT]).is(T::DEVICE_ONLY),
    atomic(Update, "atomicAddNoRet {,un}safeAtomic{Add,Min,Max}").is(T::DEVICE_ONLY),
    atomic(Exchange, "atomic{CAS,Exch}{,_system}").lacks(&[S::LONG]).is(T::DEVICE_ONLY),
    atomic(Load, "__hip_atomic_load"),
    atomic(Store, "__hip_atomic_store"),
    atomic(Exchange, "__hip_atomic_{exchange,compare_exchange_weak,compare_exchange_strong}"),
    atomic(Update, "__hip_atomic_fetch_{add,sub,and,or,xor,min,max}"),
];
