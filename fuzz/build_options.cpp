// The option string of clBuildProgram.
#include "compile/options.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) { compile::parseOptions(input.text()); }
