"""What OpenCL C says that each function of real numbers gives, in MPFR."""

import gmpy2 as mp
import numpy as np
from gmpy2 import mpfr
from sweep import BITS, DTYPES, Call, with_scalar

NAN, INFINITY = mp.nan(), mp.inf()


def signed(size, like):
    return mp.copy_sign(mpfr(size), mpfr(like))


def sinpi(x):
    if not mp.is_finite(x) or mp.is_integer(x):
        return signed(0, x) if mp.is_finite(x) else NAN
    return mp.sin(mp.const_pi() * mp.fmod(x, 2))


def cospi(x):
    turn = abs(mp.fmod(x, 2))
    return mpfr(0) if turn in (0.5, 1.5) else mp.cos(mp.const_pi() * turn)


def powr(x, y):
    undefined = (x == 0 or x == INFINITY) and y == 0 or x == 1 and mp.is_infinite(y)
    return NAN if x < 0 or mp.is_nan(x) or mp.is_nan(y) or undefined else abs(x) ** y


def rootn(x, n):
    if n == 0 or x < 0 and n % 2 == 0:
        return NAN
    return signed(abs(x) ** (1 / mpfr(n)), x if n % 2 else 1)


def ldexp(x, n):
    return x * mpfr(2) ** max(-5000, min(5000, n))


def exponent_of(x):
    return mp.get_exp(x) if mp.is_regular(x) else 0


def by_size(choose, ties):
    def function(x, y):
        if mp.is_nan(x) or mp.is_nan(y) or abs(x) == abs(y):
            return ties(x, y)
        return choose(x, y, key=abs)
    return function


def quotient_bits(x, y):
    if not mp.is_finite(x) or not mp.is_regular(y):
        return None
    with mp.local_context(precision=2200):
        quotient = int(mp.rint(x / y))
    return abs(quotient) % 128 * (-1 if quotient < 0 else 1)


def lgamma_sign(x):
    return None if not mp.is_finite(x) or x <= 0 and mp.is_integer(x) else mp.lgamma(x)[1]


def lgamma(x):
    """No accuracy is promised, least of all beside the zeros among the negative numbers."""
    return None if -20 < x < -2 and not mp.is_integer(x) else mp.lgamma(x)[0]


def finite(function):
    return lambda *xs: function(*xs) if all(map(mp.is_finite, xs)) else None


@finite
def clamp(x, low, high):
    return min(max(x, low), high) if low <= high else None


def length(*xs):
    return mp.sqrt(sum(x * x for x in xs))


def normalized(*xs):
    if any(map(mp.is_nan, xs)):
        return NAN
    if any(map(mp.is_infinite, xs)):
        xs = [signed(mp.is_infinite(x), x) for x in xs]
    return xs[0] / length(*xs) if any(xs) else xs[0]


def over_pi(function):
    return lambda *xs: function(*xs) / mp.const_pi()


# The error allowed, in ULPs, for float and double.
UNARY = {
    "acos": (mp.acos, 4), "acosh": (mp.acosh, 4), "acospi": (over_pi(mp.acos), 5),
    "asin": (mp.asin, 4), "asinh": (mp.asinh, 4), "asinpi": (over_pi(mp.asin), 5),
    "atan": (mp.atan, 5), "atanh": (mp.atanh, 5), "atanpi": (over_pi(mp.atan), 5),
    "cbrt": (mp.cbrt, 2), "cos": (mp.cos, 4), "cosh": (mp.cosh, 4), "cospi": (cospi, 4),
    "erf": (mp.erf, 16), "erfc": (mp.erfc, 16), "exp": (mp.exp, 3), "exp2": (mp.exp2, 3),
    "exp10": (mp.exp10, 3), "expm1": (mp.expm1, 3), "log": (mp.log, 3), "log2": (mp.log2, 3),
    "log10": (mp.log10, 3), "log1p": (mp.log1p, 2), "rsqrt": (lambda x: 1 / mp.sqrt(x), 2),
    "sin": (mp.sin, 4), "sinh": (mp.sinh, 4), "sinpi": (sinpi, 4), "tan": (mp.tan, 5),
    "tanh": (mp.tanh, 5), "tanpi": (lambda x: sinpi(x) / cospi(x), 6), "tgamma": (mp.gamma, 16),
    "lgamma": (lgamma, 16), "degrees": (over_pi(lambda x: x * 180), 2),
    "radians": (lambda x: x * mp.const_pi() / 180, 2), "ceil": (mp.ceil, 0), "floor": (mp.floor, 0),
    "trunc": (mp.trunc, 0), "rint": (mp.rint, 0), "round": (mp.round_away, 0), "fabs": (abs, 0),
    "logb": (lambda x: exponent_of(x) - 1 if mp.is_regular(x) else mp.log(abs(x)), 0),
    "sign": (lambda x: 0 if mp.is_nan(x) else signed(x != 0, x), 0)}
BINARY = {
    "atan2": (mp.atan2, 6), "atan2pi": (over_pi(mp.atan2), 6), "hypot": (mp.hypot, 4),
    "pow": (pow, 16), "powr": (powr, 16), "fmod": (mp.fmod, 0), "remainder": (mp.remainder, 0),
    "copysign": (lambda x, y: None if mp.is_nan(y) else signed(x, y), 0),
    "fdim": (lambda x, y: 0 if x <= y else x - y, 0), "step": (finite(lambda x, y: y >= x), 0)}
UNSIGNED_ZERO = {"fmax": mp.maxnum, "fmin": mp.minnum, "max": finite(max), "min": finite(min),
                 "maxmag": by_size(max, mp.maxnum), "minmag": by_size(min, mp.minnum)}
RELATIONS = {
    "isequal(x, y)": lambda x, y: x == y, "isnotequal(x, y)": lambda x, y: not x == y,
    "isgreater(x, y)": lambda x, y: x > y, "isgreaterequal(x, y)": lambda x, y: x >= y,
    "isless(x, y)": lambda x, y: x < y, "islessequal(x, y)": lambda x, y: x <= y,
    "islessgreater(x, y)": lambda x, y: x < y or x > y,
    "isordered(x, y)": lambda x, y: not mp.is_unordered(x, y), "isunordered(x, y)": mp.is_unordered,
    "isfinite(x)": lambda x, y: mp.is_finite(x), "isinf(x)": lambda x, y: mp.is_infinite(x),
    "isnan(x)": lambda x, y: mp.is_nan(x),
    "signbit(x)": lambda x, y: None if mp.is_nan(x) else mp.is_signed(x)}


def sums_of_products(real):
    """Their error is in proportion to their terms, none of which may overflow."""
    info = np.finfo(DTYPES[real])
    epsilon, least, most = map(float, (info.eps, info.smallest_subnormal, info.max))

    def call(text, terms, applies=lambda x, y, z: True, **more):
        def size(*xs):
            return sum(map(abs, terms(*xs)))

        exact = finite(lambda *xs: sum(terms(*xs)) if size(*xs) < most and applies(*xs) else None)
        return Call(text, real, (real,) * 3, exact,
                    slack=lambda *xs: 3 * (epsilon * size(*xs) + least), **more)

    @finite
    def smoothstep(low, high, x):
        if not low < high or max(high - low, abs(x - low)) > most:
            return None
        t = clamp((x - low) / (high - low), mpfr(0), mpfr(1))
        return t * t * (3 - 2 * t)

    yield call("mad(x, y, z)", lambda x, y, z: (x * y, z))
    for more in {}, with_scalar("z"):
        yield call("mix(x, y, z)", lambda x, y, z: (x, y * z, -x * z),
                   lambda x, y, z: 0 <= z <= 1 and abs(y - x) < most, **more)
    for more in {}, with_scalar("xy"):
        yield Call("smoothstep(x, y, z)", real, (real,) * 3, smoothstep,
                   slack=lambda *xs: 4 * epsilon, **more)
    left, right = "xyzx", "yzzx"
    for lanes in 1, 2, 3, 4:
        a, b = (f"({real}{lanes if lanes > 1 else ''})({', '.join(names[:lanes])})"
                for names in (left, right))
        yield call(f"dot({a}, {b})",
                   lambda x, y, z, lanes=lanes: (x * y, y * z, z * z, x * x)[:lanes], widths=("",))
        for lane in range(lanes * (lanes > 2)):
            yield call(f"cross({a}, {b}).s{lane}", lambda x, y, z, lane=lane: [
                (y * z, -z * z), (z * y, -x * z), (x * z, -y * y), (mpfr(0),)][lane], widths=("",))


def calls_of(real):
    dtype = np.dtype(DTYPES[real]).type
    info = np.finfo(dtype)

    def call(text, exact, ulps=0, inputs=1, result=real, **more):
        if real == "half" and ulps:
            ulps = 4 if ulps > 6 else 2
        inputs = (real,) * inputs if isinstance(inputs, int) else inputs
        return Call(text, result, inputs, exact, ulps, **more)

    def fract(x):
        if not mp.is_regular(x):
            return x if mp.is_nan(x) else signed(0, x)
        return min(x - mp.floor(x), 1 - mpfr(float(info.epsneg)))

    def nextafter(x, y):
        with np.errstate(all="ignore"):
            return y if x == y else float(np.nextafter(dtype(x), dtype(y)))

    counted = (real, "exponent")
    pair, triple, four = f"({real}2)(x, y)", f"({real}3)(x, y, z)", f"({real}4)(x, y, z, x)"
    scalar = {"widths": ("",), "signed_zero": False}

    # Their domains are narrower, and they may treat subnormals as zero.
    def roughly(exact):
        def function(*xs):
            result = exact(*xs)
            usual = all(2**-16 < abs(x) < 2**16 for x in xs) and 2**-100 < abs(result) < 2**100
            return result if usual else None
        return function

    # The native_ functions promise nothing. In the engine they are as good as the half_ ones.
    quick = {**{f"{name}(x)": UNARY[name][0]
                for name in "cos exp exp2 exp10 log log2 log10 rsqrt sin tan".split()},
             "sqrt(x)": mp.sqrt, "recip(x)": lambda x: 1 / x, "divide(x, y)": lambda x, y: x / y,
             "powr(x, y)": powr}
    rough = [] if real != "float" else [
        *(call(prefix + text, roughly(exact), 8192, inputs=1 + ("y" in text))
          for prefix in ("half_", "native_") for text, exact in quick.items()),
        call(f"fast_distance({pair}, ({real}2)(z, 0))", roughly(lambda x, y, z: length(x - z, y)),
             8192, inputs=3, **scalar),
        call(f"fast_length({pair})", roughly(length), 8192, inputs=2, **scalar),
        call(f"fast_normalize({pair}).x", roughly(normalized), 8192, inputs=2, **scalar)]
    return [
        *rough,
        *sums_of_products(real),
        *(call(f"{name}(x, y)", UNSIGNED_ZERO[name], inputs=2, signed_zero=False,
               **with_scalar("y")) for name in ("fmax", "fmin", "max", "min")),
        call("step(x, y)", *BINARY["step"], inputs=2, **with_scalar("x")),
        call("clamp(x, y, z)", clamp, inputs=3, signed_zero=False, **with_scalar("yz")),
        call("ldexp(x, y)", ldexp, 0, counted, **with_scalar("y")),
        call("nan(x)", lambda x: NAN, inputs=(BITS[real],)),
        *(call(f"{name}(x)", *row) for name, row in UNARY.items()),
        *(call(f"{name}(x, y)", *row, inputs=2) for name, row in BINARY.items()),
        *(call(f"{name}(x, y)", exact, inputs=2, signed_zero=False)
          for name, exact in UNSIGNED_ZERO.items()),
        *(call(f"PASTE(convert_int, N, )({text})", exact, inputs=2, result="int", is_truth=True)
          for text, exact in [*RELATIONS.items(), (
              "isnormal(x)", lambda x, y: float(info.tiny) <= abs(x) < INFINITY)]),
        call("sqrt(x)", mp.sqrt, 3 if real == "float" else 0),
        call("nextafter(x, y)", nextafter, inputs=2),
        call("fma(x, y, z)", mp.fma, inputs=3),
        call("clamp(x, y, z)", clamp, inputs=3, signed_zero=False),
        call("pown(x, y)", lambda x, n: x ** mpfr(n), 16, counted),
        call("rootn(x, y)", rootn, 16, counted),
        call("ldexp(x, y)", ldexp, 0, counted),
        call("ilogb(x)", lambda x: exponent_of(x) - 1 if mp.is_regular(x) else
             -2**31 if x == 0 else 2**31 - 1, result="int"),
        call("frexp(x, &n)", lambda x: ldexp(x, -exponent_of(x))),
        call("(frexp(x, &n), n)", exponent_of, result="int"),
        call("fract(x, &part)", fract),
        call("(fract(x, &part), part)", mp.floor),
        call("modf(x, &part)", lambda x: signed(0 if mp.is_infinite(x) else x - mp.trunc(x), x)),
        call("(modf(x, &part), part)", mp.trunc),
        call("sincos(x, &part)", mp.sin, 4),
        call("(sincos(x, &part), part)", mp.cos, 4),
        call("remquo(x, y, &n)", mp.remainder, inputs=2),
        call("(remquo(x, y, &n), n % 128)", quotient_bits, inputs=2, result="int"),
        call("lgamma_r(x, &n)", lgamma, 16),
        call("(lgamma_r(x, &n), n)", lgamma_sign, result="int"),
        call("length(x)", abs, 3, **scalar),
        call(f"length({triple})", finite(length), 4.25, inputs=3, **scalar),
        call(f"distance({pair}, ({real}2)(z, 0))", finite(lambda x, y, z: length(x - z, y)), 6,
             inputs=3, **scalar),
        call(f"length({pair})", finite(length), 3.75, inputs=2, **scalar),
        call(f"length({four})", finite(lambda x, y, z: length(x, y, z, x)), 4.75, inputs=3,
             **scalar),
        call("distance(x, y)", finite(lambda x, y: abs(x - y)), 4.5, inputs=2, **scalar),
        call(f"distance({triple}, ({real}3)(z, 0, 0))", finite(lambda x, y, z: length(x - z, y, z)),
             8.5, inputs=3, **scalar),
        call(f"distance({four}, ({real}4)(0, 0, 0, y))",
             finite(lambda x, y, z: length(x, y, z, x - y)), 10.5, inputs=3, **scalar),
        call(f"normalize({four}).w", lambda x, y, z: normalized(x, y, z, x), 6, inputs=3, **scalar),
        call("normalize(x)", normalized, 3, **scalar),
        call(f"normalize({pair}).x", normalized, 4, inputs=2, **scalar),
        call(f"normalize({triple}).x", normalized, 5, inputs=3, **scalar)]
