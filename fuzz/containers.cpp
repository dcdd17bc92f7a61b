// Any file, through the table of formats and the check of AMD containers.
#include "formats/amd/check.h"
#include "formats/walk.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  formats::walk(model::Part::of("input", input), {.arch = "gfx601"}, [](formats::Node &node) {
    if (node.contents.module)
      formats::amd::checkContainer(*node.contents.module);
  });
}
