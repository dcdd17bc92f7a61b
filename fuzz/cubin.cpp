// Cubins, with their attributes and line tables.
#include "formats/nvidia/formats.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  formats::Contents contents;
  formats::nvidia::cubinFormat.read(input, {.lines = true}, contents);
}
