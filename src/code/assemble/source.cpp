#include "assemble/source.h"

#include "assemble/assembler.h"
#include "assemble/container/image.h"
#include "assemble/quoting.h"
#include "assemble/source_target.h"
#include "formats/clean_text.h"
#include "formats/listing/lines.h"
#include "formats/listing/vendor_listing.h"
#include "formats/walk.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace kloupe::assemble {
namespace {

using llvm::StringRef;
namespace listing = formats::listing;

/// "userElements[0] = IMM_UAV 12, s[4:7]", in any of its spellings.
std::optional<std::string> userDataDirective(StringRef line) {
  static constexpr std::pair<StringRef, unsigned> classes[] = {{"IMM_RESOURCE", 0},
                                                               {"IMM_SAMPLER", 1},
                                                               {"IMM_CONST_BUFFER", 2},
                                                               {"IMM_UAV", 4},
                                                               {"PTR_RESOURCE_TABLE", 17},
                                                               {"PTR_SAMPLER_TABLE", 19},
                                                               {"PTR_CONST_BUFFER_TABLE", 20},
                                                               {"PTR_UAV_TABLE", 23},
                                                               {"PTR_INTERNAL_GLOBAL_TABLE", 24},
                                                               {"PTR_EXTENDED_USER_DATA", 25}};
  if (!line.ltrim("; ").starts_with("userElements["))
    return std::nullopt;
  auto [what, registers] = line.split('=').second.trim().rsplit('s');
  unsigned slot = 0;
  unsigned first = 0;
  registers.consume_front("[");
  if (registers.consumeInteger(10, first))
    return std::nullopt;
  unsigned last = first;
  if (registers.consume_front(":"))
    registers.consumeInteger(10, last);
  for (auto [name, number] : classes) {
    if (StringRef rest = what; rest.consume_front(name)) {
      rest.ltrim(", ").consumeInteger(10, slot);
      return fmt::format(".user_data {}, {}, {}, {}", number, slot, first, last + 1 - first);
    }
  }
  return std::nullopt;
}

/// The directive for a line of the CS Data part. Most lines have none.
std::string resourceDirective(std::string_view line) {
  struct Resource {
    std::string_view name;
    std::string_view directive;
    unsigned unit = 1;
  };
  static constexpr Resource resources[] = {{"NumVgprs", ".vgprs"},
                                           {"NumSgprs", ".sgprs"},
                                           {"LDSByteSize", ".lds"},
                                           {"ScratchSize", ".scratch", 4},
                                           {"FloatMode", ".float_mode"},
                                           {"IeeeMode", ".ieee_mode"},
                                           {"COMPUTE_PGM_RSRC2", ".pgm_rsrc2"}};
  for (const Resource &resource : resources)
    if (std::optional<uint64_t> value = listing::statedValue(line, resource.name))
      return fmt::format("{} {}", resource.directive, *value * resource.unit);
  return userDataDirective(line).value_or("");
}

/// Rewrites a listing line by line.
class ListingConverter {
public:
  ListingConverter(Source &result, bool framed) : source(result), isFramed(framed) {}

  std::string convert(std::string_view whole) {
    std::string_view line = trim(whole);
    if (std::optional<listing::Heading> heading = listing::heading(line)) {
      noteArch(heading->arch, false);
      isNamed = true;
      return open(heading->name, heading->kernel);
    }
    if (listing::opensShader(line)) {
      inShader = true;
      if (std::exchange(isNamed, false))
        return "";
      return open(count == 0 ? std::string(defaultKernelName)
                             : fmt::format("{}.{}", defaultKernelName, count + 1),
                  true);
    }
    if (line.starts_with("asic(") || line.starts_with("type(")) {
      noteArch(listing::archOfAsic(line).value_or(""), true);
      return "";
    }
    if (line == "end") {
      inShader = false;
      return "";
    }
    if (isFramed && !inShader)
      return outsideShader(whole, line);
    if (line.starts_with("**") || line == name + ":")
      return "";
    return withOwnLabels(whole);
  }

  bool isInShader() const { return inShader; }

private:
  void noteArch(const std::string &arch, bool vague) {
    if (!vague && !arch.empty() && !source.arch.empty() && !source.archIsVague &&
        arch != source.arch)
      fail("{}: the listing mixes code for {} and {}", source.path, source.arch, arch);
    if (source.arch.empty()) {
      source.arch = arch;
      source.archIsVague = vague;
    }
  }

  std::string open(const std::string &function, bool kernel) {
    name = function;
    ++count;
    return (kernel ? ".kernel " : ".function ") + quotedName(name);
  }

  /// The user's own directives and macros may stand there too.
  std::string outsideShader(std::string_view whole, std::string_view line) {
    inMacro = (inMacro || line.starts_with(".macro")) && !line.starts_with(".endm");
    return inMacro || line.starts_with('.') ? std::string(whole) : resourceDirective(line);
  }

  /// Every shader of a dump counts its labels from 0.
  std::string withOwnLabels(std::string_view whole) const {
    std::string line(whole);
    size_t at = line.find("label_");
    if (count > 1 && at != std::string::npos && (at == 0 || llvm::isSpace(line[at - 1])))
      line.insert(at + 5, std::to_string(count));
    return line;
  }

  Source &source;
  bool isFramed;
  std::string name;
  size_t count = 0;
  bool isNamed = false;
  bool inShader = false;
  bool inMacro = false;
};

void convertListing(Source &source) {
  std::vector<std::string_view> lines = splitLines(source.text);
  bool isFramed = llvm::any_of(lines, [](auto line) { return listing::opensShader(trim(line)); });
  ListingConverter converter(source, isFramed);
  std::string text;
  for (size_t index = 0; index < lines.size(); ++index) {
    // Most lines outside the code are passed over, and a coloured resource would be among them.
    if (lines[index].find("\x1b[") != std::string_view::npos)
      throw SourceError(fmt::format(
          "{}:{}: error: the line has a terminal's colour codes; save the listing without them",
          source.path, index + 1));
    text.append(converter.convert(lines[index])).append("\n");
  }
  if (converter.isInShader())
    throw SourceError(fmt::format("{}:{}: error: the dump is cut here: 'shader main' has no 'end'",
                                  source.path, lines.size()));
  source.isVendors = isFramed;
  source.text = std::move(text);
}

} // namespace

std::string assemblyText(const Bytes &contents) {
  std::string text(formats::cleanText(contents).text());
  size_t at = contents.text().find('\0');
  if (at == std::string::npos)
    return text;
  if (const formats::Format *format = formats::identify(model::Part::of("", contents));
      format && format->name.starts_with("utf-"))
    fail("this is {}; save it as UTF-8", format->description);
  fail("this is no assembly text: it has a NUL byte at offset {}", at);
}

Source prepareSource(std::string path, const Bytes &contents,
                     std::span<const std::string> includeFolders) {
  Source source{.path = std::move(path)};
  source.text = withContext(source.path, [&] { return assemblyText(contents); });
  findTarget(source, includeFolders);
  source.isListing = listing::probe(container::viewOf(source.text)).has_value();
  if (source.isListing)
    convertListing(source);
  return source;
}

} // namespace kloupe::assemble
