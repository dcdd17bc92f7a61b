// The search for a source's included files, and build options. The first line is the options.
#include "launch/includes.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  const std::string text(input.text());
  if (text.find("..") != std::string::npos || text.find('/') != text.find("/*"))
    return; // It might name a real file.
  launch::Unit unit{
      {{"main.cl", text}}, text.substr(0, text.find('\n')), "/nonexistent", {{"a.h", text}}};
  launch::sealUnit(unit);
}
