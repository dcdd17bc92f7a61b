// A profile as the data of the report's page.
#include "profile/advice.h"
#include "profile/write.h"
#include "support/text.h"

namespace kloupe::profile {
namespace {

using render::Json;

constexpr size_t mostAccesses = 6;

void writeNonZero(Json &json, const Counts &counts) {
  for (size_t index = 0; index < countNames.size(); ++index)
    if (counts.values[index] != 0)
      json.field(countNames[index], counts.values[index]);
}

void writeSample(Json &json, const Sample &sample) {
  json.field("title", fmt::format("{} {}",
                                  !sample.writes ? "read"
                                  : sample.reads ? "update"
                                                 : "write",
                                  sample.object));
  json.field("local", sample.isLocal);
  json.field("size", sample.size);
  json.field("cost", sample.cost);
  json.field("fewest", sample.fewest);
  json.field("phase", sample.phase);
  json.array("offsets", [&] {
    for (const std::optional<int64_t> &offset : sample.offsets)
      offset ? json.value(*offset) : json.value(nullptr);
  });
}

/// An instruction that has no line stands for one, with its address as the name of the file.
Where placeOf(const Where &where, std::optional<uint64_t> address) {
  return where.line == 0 && address ? Where{fmt::format("{:#x}", *address)} : where;
}

std::map<Where, Line> linesOf(const KernelProfile &kernel) {
  std::map<Where, Line> lines;
  for (const auto &[place, instruction] : kernel.instructions)
    if (instruction.source.line == 0)
      lines[placeOf(instruction.source, place.second)].counts = instruction.counts;
  for (const auto &[where, line] : kernel.lines) {
    if (where.line != 0)
      lines[where].counts = line.counts;
    for (const auto &access : line.accesses)
      lines[placeOf(where, std::get<1>(access.first))].accesses.insert(access);
  }
  return lines;
}

void writeLine(Json &json, const Where &where, const Line &line) {
  json.field("file", where.file);
  json.field("line", where.line);
  json.object("counts", [&] { writeNonZero(json, line.counts); });
  std::multimap<unsigned, const Sample *, std::greater<>> byWaste;
  for (const auto &[spot, access] : line.accesses) {
    byWaste.emplace(access.worst.cost - access.worst.fewest, &access.worst);
    if (byWaste.size() > mostAccesses)
      byWaste.erase(std::prev(byWaste.end()));
  }
  json.array("accesses", [&] {
    for (const auto &entry : byWaste)
      json.object([&] { writeSample(json, *entry.second); });
  });
}

void writeNotes(Json &json, const Profile &profile, const KernelProfile &kernel) {
  const auto note = [&](const Where &where, std::string_view kind, bool isFinding,
                        std::string_view message, const std::string &remedy) {
    json.object([&] {
      json.field("file", where.file);
      json.field("line", where.line);
      json.field("kind", kind);
      json.field("finding", isFinding);
      json.field("message", message);
      json.field("remedy", remedy);
    });
  };
  for (const findings::Finding &finding : profile.findings)
    if (const findings::Frame &frame = finding.stack.front(); finding.kernel == kernel.name)
      note(placeOf({frame.file, frame.line}, frame.address), nameOf(finding.kind), true,
           finding.message, join(finding.hints, "; "));
  for (const Advice &advice : adviseOn(kernel))
    note(placeOf(advice.where, advice.address), advice.kind, false, advice.summary,
         advice.cause + "; " + advice.cure);
}

void writeKernel(Json &json, const Profile &profile, const KernelProfile &kernel) {
  json.field("name", kernel.name);
  json.field("rules", fmt::format("{}, {}", counted(kernel.launches, "launch"), kernel.arch));
  json.field("banks", kernel.rules->banks);
  json.field("sector", kernel.rules->sectorBytes);
  json.array("lines", [&] {
    for (const auto &line : linesOf(kernel))
      json.object([&] { writeLine(json, line.first, line.second); });
  });
  json.array("instructions", [&] {
    for (const auto &entry : kernel.instructions)
      json.array([&] {
        const auto [textLine, address] = entry.first;
        json.value(textLine != 0 ? std::to_string(textLine) : fmt::format("{:04x}", address));
        json.object([&] { writeNonZero(json, entry.second.counts); });
        const Where source = placeOf(entry.second.source, address);
        json.value(source.file);
        json.value(source.line);
      });
  });
  json.array("notes", [&] { writeNotes(json, profile, kernel); });
}

} // namespace

void writeHeat(Json &json, const Profile &profile) {
  json.array([&] {
    for (const KernelProfile &kernel : profile.kernels)
      json.object([&] { writeKernel(json, profile, kernel); });
  });
}

} // namespace kloupe::profile
