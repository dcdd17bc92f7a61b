-I inc -DF="a.h" -include a.h
#define N(x) \  <x.h>#include N(a)#include_next F/* c */ #if defined(__A) // d