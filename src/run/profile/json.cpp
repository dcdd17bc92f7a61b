// A profile as JSON. docs/reference/json.md lists the fields.
#include "findings/findings.h"
#include "profile/advice.h"
#include "profile/write.h"

#include <algorithm>

namespace kloupe::profile {
namespace {

using render::Json;

void writeWhere(Json &json, const KernelProfile &kernel, const Where &where) {
  json.field("kernel", kernel.name);
  json.field("file", where.file);
  json.field("line", where.line);
}

void writeKernel(Json &json, const KernelProfile &kernel) {
  const Counts totals = kernel.totals();
  json.field("name", kernel.name);
  json.field("launches", kernel.launches);
  json.field("work_items", kernel.workItems);
  json.object("rules", [&] {
    json.field("arch", kernel.arch);
    json.field("family", kernel.rules->family);
    json.field("lanes", kernel.lanes);
    json.field("banks", kernel.rules->banks);
    json.field("sector_bytes", kernel.rules->sectorBytes);
    json.field("line_bytes", kernel.rules->lineBytes);
    json.field("source", kernel.rules->source);
  });
  writeCounts(json, totals);
  json.field("distinct_bytes", kernel.distinctBytes);
  if (totals.globalBytes() != 0)
    json.field("operations_per_byte", static_cast<double>(totals.floatOperations()) /
                                          static_cast<double>(totals.globalBytes()));
  json.list("not_counted", kernel.uncounted);
  json.field("exact", !kernel.lostLanes);
}

void writeLine(Json &json, const Line &line) {
  json.field("text", line.text);
  writeCounts(json, line.counts);
  json.array("ways", [&] {
    for (const auto &branch : line.branches)
      json.array([&] {
        for (const uint64_t count : branch.second)
          json.value(count);
      });
  });
}

void writeAdvice(Json &json, const KernelProfile &kernel) {
  for (const Advice &advice : adviseOn(kernel))
    json.object([&] {
      writeWhere(json, kernel, advice.where);
      if (advice.address)
        json.field("address", *advice.address);
      json.field("kind", advice.kind);
      json.field("waste", advice.waste);
      json.field("message", advice.summary);
      json.field("cause", advice.cause);
      json.field("cure", advice.cure);
    });
}

} // namespace

void writeCounts(Json &json, const Counts &counts) {
  for (size_t index = 0; index < countNames.size(); ++index)
    json.field(countNames[index], counts.values[index]);
}

void writeJson(Json &json, const Profile &profile) {
  const auto forKernels = [&](std::string_view name,
                              const std::function<void(const KernelProfile &)> &write) {
    json.array(name, [&] { std::ranges::for_each(profile.kernels, write); });
  };
  json.field("format", "profile");
  forKernels("kernels",
             [&](const KernelProfile &kernel) { json.object([&] { writeKernel(json, kernel); }); });
  forKernels("advice", [&](const KernelProfile &kernel) { writeAdvice(json, kernel); });
  forKernels("lines", [&](const KernelProfile &kernel) {
    for (const auto &line : kernel.lines)
      json.object([&] {
        writeWhere(json, kernel, line.first);
        writeLine(json, line.second);
      });
  });
  forKernels("instructions", [&](const KernelProfile &kernel) {
    for (const auto &entry : kernel.instructions)
      json.object([&] {
        writeWhere(json, kernel, entry.second.source);
        json.field("address", entry.first.second);
        json.field("text", entry.second.text);
        writeCounts(json, entry.second.counts);
      });
  });
  findings::writeJson(json, profile.findings);
}

} // namespace kloupe::profile
