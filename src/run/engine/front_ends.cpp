#include "engine/front_ends.h"

#include "front/amd/amd.h"
#include "front/opencl/opencl.h"
#include "front/ptx/front_end.h"

namespace kloupe::engine {

std::unique_ptr<FrontEnd> loadFrontEnd(const launch::Program &program, bool describeMacros) {
  if (!program.units.empty())
    return loadOpenCl(program, describeMacros);
  if (ptx::holdsPtx(program))
    return ptx::loadPtx(program);
  if (std::unique_ptr<FrontEnd> amd = loadAmd(program))
    return amd;
  throw Unsupported("the program has no source, only a driver's binary");
}

bool hasFrontEnd(const launch::Program &program) {
  return !program.units.empty() || ptx::holdsPtx(program) ||
         holdsAmdCode(Bytes(program.binary, nullptr));
}

} // namespace kloupe::engine
