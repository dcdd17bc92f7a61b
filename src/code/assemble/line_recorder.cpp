#include "assemble/line_recorder.h"

#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCSection.h>
#include <llvm/MC/MCSymbol.h>

namespace kloupe::assemble {

void LineRecorder::note(llvm::SMLoc location) {
  marks.emplace_back(session.target.context.createTempSymbol(), session.writtenPlaceOf(location));
  session.streamer->emitLabel(marks.back().first);
}

void LineRecorder::finish(Assembly &assembly) const {
  std::map<unsigned, uint32_t> files;
  for (auto [label, location] : marks) {
    const unsigned buffer = session.sources.FindBufferContainingLoc(location);
    if (buffer == 0 || !label->isInSection())
      continue;
    const llvm::MemoryBuffer &text = *session.sources.getMemoryBuffer(buffer);
    const auto [file, isNew] = files.try_emplace(buffer, files.size());
    if (isNew)
      assembly.files.push_back({text.getBufferIdentifier().str(), text.getBuffer().str()});
    const auto [line, column] = session.sources.getLineAndColumn(location, buffer);
    assembly.lines.push_back({label->getSection().getName().str(),
                              session.streamer->getAssemblerPtr()->getSymbolOffset(*label),
                              {file->second, line, column}});
  }
}

} // namespace kloupe::assemble
