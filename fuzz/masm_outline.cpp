// MASM source, as far as kloupe reads it itself.
#include "hostcode/link/masm.h"
#include "support/text.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  const hostcode::MasmOutline outline(input.text());
  for (std::string_view line : splitLines(input.text().substr(0, outline.length)))
    hostcode::masmAdvice(line);
}
