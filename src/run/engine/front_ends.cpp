#include "engine/front_ends.h"

#include "front/opencl/opencl.h"

namespace kloupe::engine {

std::unique_ptr<FrontEnd> loadFrontEnd(const launch::Program &program, bool describeMacros) {
  if (!program.units.empty())
    return loadOpenCl(program, describeMacros);
  throw Unsupported("the program has no source, only a driver's binary");
}

} // namespace kloupe::engine
