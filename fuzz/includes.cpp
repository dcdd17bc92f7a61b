// The search for a source's included files, and build options. The first line is the options.
#include "clsource/includes.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  std::string text(input.text());
  // Only the slashes of comments stay, so that no name can lead to a real file.
  for (size_t at = 0; at < text.size(); ++at)
    if (text[at] == '/' && text[at + 1] != '*' && (at == 0 || text[at - 1] != '*'))
      text[at] = '%';
  launch::Unit unit{
      {{"main.cl", text}}, text.substr(0, text.find('\n')), "/nonexistent", {{"a.h", text}}};
  clsource::sealUnit(unit, clsource::SourceFolder::Last);
}
