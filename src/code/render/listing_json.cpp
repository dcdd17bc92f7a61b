#include "formats/listing/vendor_listing.h"
#include "render/listing.h"
#include "render/listing_labels.h"
#include "render/module_json.h"
#include "render/source_texts.h"

#include <llvm/ADT/StringExtras.h>

namespace kloupe::render {
namespace {

void writeInstruction(Json &json, const model::Function &function,
                      const model::Instruction &instruction, std::string_view operands) {
  std::string_view bytes;
  if (instruction.size != 0)
    bytes = function.code.text().substr(instruction.address - function.address, instruction.size);
  json.field("address", instruction.address);
  json.field("bytes", llvm::toHex(bytes, /*LowerCase=*/true));
  json.field("mnemonic", instruction.mnemonic);
  json.field("operands", operands);
  if (!instruction.guard.empty())
    json.field("guard", instruction.guard);
  if (!instruction.targets.empty())
    json.list("targets", instruction.targets);
  if (!instruction.comment.empty())
    json.field("comment", instruction.comment);
  if (!instruction.valid)
    json.field("data", true);
}

void writeSource(Json &json, const model::Module &module, SourceTexts &source,
                 const model::LineRow &row) {
  json.object("source", [&] {
    json.field("file", row.position.file < module.sourceFiles.size()
                           ? module.sourceFiles[row.position.file].path
                           : "");
    json.field("line", row.position.line);
    json.field("text", source.line(row.position));
  });
}

} // namespace

void writeListingJson(Json &json, const model::Module &module, isa::Decoder *decoder,
                      const ListingOptions &options) {
  SourceTexts source(module, options.sourceFolders, options.diagnostics);
  size_t number = 0;
  auto writeInstructions = [&](const model::Function &function) {
    Labels labels(*decoder, module, function, number++, options.syntax);
    Labels::Cursor cursor = labels.from(function.address);
    decoder->decode(function, [&](const model::Instruction &instruction) {
      json.object([&] {
        // With a number for its target, an instruction can be assembled on its own.
        writeInstruction(json, function, instruction,
                         options.syntax == isa::Syntax::Amd ? labels.operandsOf(instruction)
                                                            : instruction.operands);
        if (cursor.marks(instruction.address))
          json.field("label", labels.name(instruction.address));
        else if (!instruction.label.empty())
          json.field("label", instruction.label);
        if (const model::LineRow *row = function.lines.find(instruction.address);
            row && options.source)
          writeSource(json, module, source, *row);
      });
    });
  };

  json.object([&] {
    writeModuleFields(json, module);
    if (const formats::listing::Dump *dump = formats::listing::dumpOf(module)) {
      json.field("complete", !dump->cutAtLine);
      json.field("cut_at_line", dump->cutAtLine);
    }
    json.array("functions", [&] {
      for (const model::Function &function : module.functions)
        json.object([&] {
          writeFunctionFields(json, function);
          if (!decoder)
            return;
          json.field("padding_bytes", decoder->paddingBytes(function));
          json.array("instructions", [&] { writeInstructions(function); });
        });
    });
  });
}

} // namespace kloupe::render
