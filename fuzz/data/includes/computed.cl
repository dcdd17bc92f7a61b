-D P=a -I "x y"
#define S(x) #x
#define Q(x) S(x)
/* c */ #if A
#include Q(P.h)
#endif
