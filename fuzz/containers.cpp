// Any file, through the table of formats and the check of AMD containers.
#include "formats/amd/check.h"
#include "formats/walk.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  const formats::ReadOptions options{.lines = true, .arch = "gfx601"};
  formats::walk(model::Part::of("input", input), options, [](formats::Node &node) {
    if (node.contents.module)
      formats::amd::checkContainer(*node.contents.module);
  });
}
