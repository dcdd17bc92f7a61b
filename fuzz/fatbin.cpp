// Finding fatbins in other data, and unpacking their entries.
#include "formats/nvidia/formats.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  for (const model::Part &container : formats::nvidia::fatbinFormat.search(input, {})) {
    formats::Contents contents;
    formats::nvidia::fatbinFormat.read(container.load(), {}, contents);
    for (const model::Part &entry : contents.parts)
      entry.load();
  }
}
