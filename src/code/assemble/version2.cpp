#include "assemble/version2.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/TargetParser/TargetParser.h>

namespace kloupe::assemble {
namespace {

using namespace llvm::ELF;
using llvm::StringRef;

template <typename Integer> void appendNumber(std::string &data, Integer value) {
  data.append(reinterpret_cast<const char *>(&value), sizeof value);
}

void addNote(Session &session, uint32_t type, StringRef data) {
  llvm::MCStreamer &streamer = *session.streamer;
  streamer.pushSection();
  streamer.switchSection(session.target.context.getELFSection(".note", SHT_NOTE, SHF_ALLOC));
  for (uint32_t word : {4U, static_cast<uint32_t>(data.size()), type})
    streamer.emitInt32(word);
  streamer.emitBytes({"AMD", 4});
  streamer.emitBytes(data);
  streamer.emitValueToAlignment(llvm::Align(4));
  streamer.popSection();
}

/// As in all of LLVM's parser, true means an error.
bool parseNumbers(llvm::MCAsmParser &parser, unsigned count, std::string &data) {
  for (unsigned index = 0; index < count; ++index) {
    int64_t value = 0;
    if ((index > 0 && parser.parseComma()) || parser.parseAbsoluteExpression(value))
      return true;
    appendNumber<uint32_t>(data, value);
  }
  return false;
}

/// The operands only repeat what the GPU implies, which --arch may have replaced.
void addIsaNote(Session &session) {
  using namespace std::string_view_literals;
  constexpr std::string_view vendor = "AMD\0"sv, architecture = "AMDGPU\0"sv;
  llvm::AMDGPU::IsaVersion version = llvm::AMDGPU::getIsaVersion(session.currentArch);
  std::string data;
  appendNumber<uint16_t>(data, vendor.size());
  appendNumber<uint16_t>(data, architecture.size());
  for (uint32_t part : {version.Major, version.Minor, version.Stepping})
    appendNumber(data, part);
  addNote(session, NT_AMD_HSA_ISA_VERSION, data.append(vendor).append(architecture));
}

bool parseMetadata(Session &session, llvm::SMLoc location) {
  constexpr StringRef ending = ".end_amd_amdgpu_hsa_metadata";
  StringRef buffer = session.bufferOf(location).getBuffer();
  StringRef rest = buffer.drop_front(session.restOfLine(location).end() - buffer.begin());
  size_t end = rest.find(ending);
  if (end == StringRef::npos)
    return session.parser->Error(location, "there is no " + ending);
  addNote(session, NT_AMD_HSA_METADATA, rest.take_front(end).ltrim('\n').rtrim().str() + "\n");
  session.rewind(llvm::SMLoc::getFromPointer(rest.data() + end + ending.size()));
  return session.parser->parseEOL();
}

} // namespace

llvm::ParseStatus parseVersion2Directive(Session &session, const llvm::AsmToken &directive) {
  llvm::MCAsmParser &parser = *session.parser;
  StringRef name = directive.getIdentifier();
  if (name == ".hsa_code_object_version") {
    std::string data;
    if (parseNumbers(parser, 2, data))
      return llvm::ParseStatus::Failure;
    addNote(session, NT_AMD_HSA_CODE_OBJECT_VERSION, data);
  } else if (name == ".hsa_code_object_isa") {
    parser.parseStringToEndOfStatement();
    addIsaNote(session);
  } else if (name == ".amd_amdgpu_isa") {
    addNote(session, NT_AMD_HSA_ISA_NAME, parser.parseStringToEndOfStatement().trim(" \t\""));
  } else if (name == ".amd_amdgpu_hsa_metadata") {
    return parseMetadata(session, directive.getLoc());
  } else if (name == ".hsatext") {
    session.streamer->switchSection(session.objectFileInfo->getTextSection());
  } else {
    return llvm::ParseStatus::NoMatch;
  }
  return parser.parseEOL();
}

void markAsVersion2(std::string &object) {
  object.at(EI_OSABI) = ELFOSABI_AMDGPU_HSA;
  object.at(EI_ABIVERSION) = ELFABIVERSION_AMDGPU_HSA_V2;
}

} // namespace kloupe::assemble
