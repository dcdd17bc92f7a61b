// PTX, from its text to the checked machine code of each kernel.
#include "engine/front_ends.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  const launch::Program program{.binary = {input.span().begin(), input.span().end()}};
  const std::unique_ptr<engine::FrontEnd> frontEnd = engine::loadFrontEnd(program, false);
  for (const engine::Signature &signature : frontEnd->signatures) {
    engine::Variant variant{.races = true, .uninitialized = true, .optimize = false};
    for (const engine::Parameter &parameter : signature.parameters)
      variant.isAddress.push_back(parameter.mayBeAddress);
    frontEnd->compile(signature, variant, nullptr);
  }
}
