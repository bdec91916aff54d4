//! The standard libraries of C and C++, and header-only libraries that are used like them.

use super::*;
use AtomicKind::{Exchange, Load, Store, Update};
use Traits as T;

#[rustfmt::skip]
pub static ROWS: &[Builtin] = &[
    computes(Operation::Min, "{,std::}min"),
    computes(Operation::Max, "{,std::}max"),
    computes(Operation::Ceil, "{,std::}ceil").gives(Returns::Real).takes(Operands::Reals),
    computes(Operation::Ceil, "{,std::}ceilf").of("float"),
    pure("{,std::}abs std::{clamp,gcd,lcm,midpoint}").gives(Returns::Common),
    real("{,std::}{acos,acosh,asin,asinh,atan,atan2,atanh,cbrt,copysign,cos,cosh,erf,erfc,exp,exp2}
        {,std::}{expm1,fabs,fdim,floor,fma,fmax,fmin,fmod,hypot,lgamma,log,log10,log1p,log2,logb}
        {,std::}{nearbyint,nextafter,pow,remainder,rint,round,sin,sinh,sqrt,tan,tanh,tgamma,trunc}
        exp10"),
    pure("{,std::}{acos,acosh,asin,asinh,atan,atan2,atanh,cbrt,copysign,cos,cosh,erf,erfc,exp,exp2}f
        {,std::}{expm1,fabs,fdim,floor,fma,fmax,fmin,fmod,hypot,lgamma,log,log10,log1p,log2,logb}f
        {,std::}{nearbyint,nextafter,pow,remainder,rint,round,sin,sinh,sqrt,tan,tanh,tgamma,trunc}f
        {,std::}{ldexp,scalbn,scalbln}f exp10f").of("float"),
    pure("{,std::}{ldexp,scalbn,scalbln,ilogb,ilogbf,labs,llabs,div,ldiv,lldiv,signbit,fpclassify}
        {,std::}{l,ll}{round,rint}{,f} {,std::}is{nan,inf,finite,normal,unordered}
        {,std::}is{greater,less}{,equal} {,std::}is{alpha,digit,alnum,space,upper,lower,print}
        {,std::}to{upper,lower} {j,y}{0,1,n}{,f} is{nan,inf}f finite{,f} offsetof
        std::{popcount,countl_zero,countr_zero,bit_ceil,bit_floor,bit_width,rotl,rotr,lerp}
        std::{real,imag,conj,norm,arg,polar}
        std::numeric_limits::{min,max,lowest,epsilon,infinity,quiet_NaN,denorm_min}"),
    pure("std::bit_cast").gives(Returns::Written),
    inert("{,std::}{frexp,modf,remquo,nan}{,f} sincos{,f}"),

    exit("{,std::}{exit,abort}").is(T::HOST_ONLY),
    exit("{,std::}{_Exit,quick_exit} _exit std::{terminate,unreachable} __assert_fail"),
    inert("assert static_assert"),
    inert("{,std::}printf").is(T::PRINTS),
    inert("{,std::}{f,s,sn}printf").is(T::PRINTS).is(T::HOST_ONLY_IN_CUDA),
    inert("{,std::}{time,puts,putchar,fflush,fopen,fclose,fgets,getenv,system,atoi,atof,strtol}
        {,std::}strtod sleep usleep drand48 std::to_string std::this_thread::*
        std::chrono::{steady,high_resolution}_clock::now").is(T::HOST_ONLY),
    inert("{,std::}{rand,srand,strcmp,strncmp,strcat}").is(T::HOST_ONLY_IN_CUDA),
    inert("{,std::}strlen").of("size_t").is(T::HOST_ONLY_IN_CUDA),
    inert("{,std::}{clock,perror,fputs,fputc,fgetc,getchar,fseek,ftell,rewind,feof,ferror,atol}
        {,std::}{strtoul,strtoll,strtoull,strtof,strchr,strrchr,strstr,strtok,strerror,memchr}
        {,std::}{,f,s}scanf {,std::}v{,f,s,sn}printf gettimeofday clock_gettime srand48 alloca
        posix_memalign"),

    allocates(Place::Host, Release::Free, Some(0), "{,std::}malloc"),
    allocates(Place::Host, Release::Free, None, "{,std::}calloc").is(T::HOST_ONLY_IN_CUDA),
    allocates(Place::Host, Release::Free, None, "{,std::}aligned_alloc"),
    inert("{,std::}realloc").gives(Returns::Memory).is(T::HEAP).is(T::HOST_ONLY_IN_CUDA),
    host(Host::Frees(Release::Free), "{,std::}free").is(T::HEAP),
    host(Host::MakesOwner, "std::make_unique")
        .gives(Returns::Instance("std::unique_ptr")).is(T::HEAP).is(T::BY_REFERENCE),
    inert("std::make_shared").is(T::HEAP).is(T::BY_REFERENCE),

    accesses(&[0], &[1], "{,std::}memcpy"),
    accesses(&[0], &[1], "{,std::}{memmove,strcpy,strncpy}").is(T::HOST_ONLY_IN_CUDA),
    accesses(&[0], &[], "{,std::}memset std::{fill,fill_n,iota,generate}"),
    accesses(&[0], &[], "{,std::}{fread,qsort} std::{,stable_}sort").is(T::HOST_ONLY),
    accesses(&[], &[0, 1], "{,std::}memcmp").is(T::HOST_ONLY_IN_CUDA),
    accesses(&[], &[0], "{,std::}fwrite").is(T::HOST_ONLY),
    accesses(&[], &[0], "std::{accumulate,max_element,min_element,equal}"),
    accesses(&[2], &[0], "std::copy{,_n}"),
    host(Host::Swaps, "std::swap").is(T::BY_REFERENCE),
    inert("std::{move,forward}").gives(Returns::Argument(0)).is(T::BY_REFERENCE),

    inert("std::{vector,array,span,string,list,deque,map,set}.{size,length}").of("size_t"),
    host(Host::Data, "std::{vector,array,span}.data std::{unique,shared}_ptr.get")
        .gives(Returns::ElementPointer),
    host(Host::Data, "std::{vector,array,span}.{,c}begin"),
    host(Host::Element, "std::{vector,array,span}.{at,front,back}").gives(Returns::Element),
    host(Host::Disowns, "std::unique_ptr.release").gives(Returns::ElementPointer),
    inert("std::get").gives(Returns::Component).is(T::BY_REFERENCE),
    host(Host::Appends, "std::vector.{push,emplace}_back"),
    inert("std::{vector,array,span,string,list,deque,map,set,unordered_map,unordered_set}.*
        std::{unique_ptr,shared_ptr,optional,complex}.*"),

    atomic_method(Load, "{std,cuda,cuda::std}::atomic{,_ref}.load"),
    atomic_method(Store, "{std,cuda,cuda::std}::atomic{,_ref}.store"),
    atomic_method(Exchange, "{std,cuda,cuda::std}::atomic{,_ref}.exchange"),
    atomic(Exchange, "{std,cuda,cuda::std}::atomic{,_ref}.compare_exchange_{weak,strong}")
        .of("bool").is(T::BY_REFERENCE),
    atomic_method(Update, "{std,cuda,cuda::std}::atomic{,_ref}.fetch_{add,sub,and,or,xor,min,max}"),
    atomic(Load, "std::atomic_load{,_explicit}"),
    atomic(Store, "std::atomic_store{,_explicit}"),
    atomic(Exchange, "std::atomic_{exchange,compare_exchange_weak,compare_exchange_strong}{,_explicit}"),
    atomic(Update, "std::atomic_fetch_{add,sub,and,or,xor}{,_explicit}"),
    fence("{std,cuda}::atomic_{thread,signal}_fence"),

    // These wait for other threads, or run code that was stored in them.
    unknown("{,cuda::}std::{atomic,barrier,latch,binary_semaphore,counting_semaphore}*
        std::{function,thread,jthread,future,condition_variable}.*"),
    inert("{,cuda::}std::* glm::* Eigen::*").is(T::BY_REFERENCE),
];
