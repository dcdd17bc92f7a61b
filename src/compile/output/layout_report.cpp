#include "compile/output/layout_report.h"

#include "render/text_table.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::compile {
namespace {

using namespace layout;
using render::TextTable;

constexpr auto right = TextTable::Align::Right;
constexpr uint64_t rowBytes = 16;

char letterOf(size_t fieldNumber) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return letters[fieldNumber % letters.size()];
}

/// Whether a byte of a field is the unused fourth lane of a three-lane vector.
bool isUnusedLane(const Type &type, uint64_t offset) {
  if (type.kind == Kind::Array)
    return type.element->size != 0 && isUnusedLane(*type.element, offset % type.element->size);
  return type.kind == Kind::Vector && offset >= type.count * type.element->size;
}

void writeByteMap(Output &output, const Type &type, const std::vector<Field> &fields) {
  const auto ownerOf = [&](uint64_t at) {
    return std::ranges::find_if(fields,
                                [&](const Field &field) { return at - field.offset < field.size; });
  };
  for (uint64_t row = 0; row < type.size; row += rowBytes) {
    std::string bytes;
    for (uint64_t at = row; at < std::min(row + rowBytes, type.size); ++at) {
      const auto owner = ownerOf(at);
      bytes += at % 4 == 0 ? " " : "";
      bytes += owner == fields.end() ? '.'
               : isUnusedLane(*owner->type, at - owner->offset)
                   ? '-'
                   : letterOf(size_t(owner - fields.begin()));
    }
    output.print("  {:>8} {}\n", row, bytes);
    // The inner rows of a long field or gap are left out.
    const auto owner = ownerOf(row);
    uint64_t end = owner != fields.end() ? owner->offset + owner->size : type.size;
    for (const Field &field : fields)
      if (field.offset > row)
        end = std::min(end, field.offset);
    if (end > row + 4 * rowBytes) {
      output.print("  {:>8}\n", ":");
      row = (end - 1) / rowBytes * rowBytes - rowBytes;
    }
  }
}

void writeType(Output &output, const Type &type) {
  output.print("{}: {}, aligned to {}",
               styled(printable(displayName(type)), Style::Bold, output.colour()),
               counted(type.size, "byte"), type.align);
  if (type.record != nullptr)
    output.print(" ({}:{})", printable(type.record->location.file), type.record->location.line);
  output.write("\n");
  const std::vector<Field> fields = visibleFields(type);
  if (!fields.empty()) {
    TextTable table({{""}, {"Offset", right}, {"Size", right}, {"Field"}, {"Type"}});
    const std::vector<Gap> gaps = paddingOf(type);
    auto gap = gaps.begin();
    const auto addGapsBefore = [&](uint64_t offset) {
      for (; gap != gaps.end() && gap->offset < offset; ++gap)
        table.addRow({".", std::to_string(gap->offset), std::to_string(gap->size), "(padding)"});
    };
    for (size_t i = 0; i < fields.size(); ++i) {
      addGapsBefore(fields[i].offset);
      table.addRow({std::string(1, letterOf(i)), std::to_string(fields[i].offset),
                    std::to_string(fields[i].size), fields[i].name, fields[i].type->name});
    }
    addGapsBefore(type.size);
    table.writeText(output, "  ");
    output.write("\n");
    writeByteMap(output, type, fields);
  }
  output.write("\n");
}

/// What the host must lay out: a pointer's element, or else the argument itself.
const Type &dataOf(const Argument &argument) {
  return argument.type->kind == Kind::Pointer ? *argument.type->element : *argument.type;
}

void writeKernel(Output &output, const Kernel &kernel) {
  output.print("kernel {}\n", styled(printable(kernel.name), Style::Bold, output.colour()));
  TextTable table({{"Argument"}, {"Type"}, {"Size", right}, {"Align", right}, {""}});
  for (const Argument &argument : kernel.arguments) {
    const Type &data = dataOf(argument);
    if (data.kind == Kind::Opaque)
      table.addRow({argument.name, argument.type->name});
    else
      table.addRow({argument.name, argument.type->name, std::to_string(data.size),
                    std::to_string(data.align),
                    &data == argument.type ? "by value" : "each element"});
  }
  if (!table.empty())
    table.writeText(output, "  ");
  output.write("\n");
}

std::string differences(const Mismatch &mismatch) {
  if (!mismatch.host)
    return fmt::format("offset {} on the device, missing on the host", mismatch.device.offset);
  std::vector<std::string> parts;
  const auto add = [&](std::string_view what, uint64_t device, uint64_t host) {
    if (device != host)
      parts.push_back(fmt::format("{} {} on the device, {} on the host", what, device, host));
  };
  add("offset", mismatch.device.offset, mismatch.host->offset);
  add(mismatch.field.empty() ? "size and array stride" : "size", mismatch.device.size,
      mismatch.host->size);
  add("array stride", mismatch.device.stride.value_or(0), mismatch.host->stride.value_or(0));
  return parts.empty() ? "the same place, but another type" : join(parts, "; ");
}

void writeReason(Output &output, const Reason &reason) {
  output.print("  cause: {}\n  fix:   {}\n", printable(reason.cause), printable(reason.fix));
}

void writeTypeJson(render::Json &json, const Type &type) {
  json.field("name", displayName(type));
  json.field("size", type.size);
  json.field("align", type.align);
  json.array("fields", [&] {
    for (const Field &field : visibleFields(type)) {
      json.object([&] {
        json.field("name", field.name);
        json.field("type", field.type->name);
        json.field("offset", field.offset);
        json.field("size", field.size);
      });
    }
  });
  json.array("padding", [&] {
    for (const Gap &gap : paddingOf(type)) {
      json.object([&] {
        json.field("offset", gap.offset);
        json.field("size", gap.size);
      });
    }
  });
}

void writeKernelJson(render::Json &json, const Kernel &kernel) {
  json.field("name", kernel.name);
  json.array("arguments", [&] {
    for (const Argument &argument : kernel.arguments) {
      json.object([&] {
        json.field("name", argument.name);
        json.field("type", argument.type->name);
        json.field("pointer", argument.type->kind == Kind::Pointer);
        if (const Type &data = dataOf(argument); data.kind != Kind::Opaque) {
          json.field("size", data.size);
          json.field("align", data.align);
        }
      });
    }
  });
}

void writeReasonJson(render::Json &json, const Reason &reason) {
  json.field("kind", reason.name);
  json.field("cause", reason.cause);
  json.field("fix", reason.fix);
}

void writeMismatchJson(render::Json &json, const Mismatch &mismatch) {
  json.field("type", mismatch.type);
  json.field("host_type", mismatch.hostType);
  json.field("field", mismatch.field);
  json.field("device_offset", mismatch.device.offset);
  json.field("device_size", mismatch.device.size);
  json.field("device_stride", mismatch.device.stride);
  if (mismatch.host) {
    json.field("host_offset", mismatch.host->offset);
    json.field("host_size", mismatch.host->size);
    json.field("host_stride", mismatch.host->stride);
  } else {
    json.field("host_offset", nullptr);
  }
  writeReasonJson(json, mismatch.reason);
  if (!mismatch.follows.empty())
    json.field("follows", mismatch.follows);
}

} // namespace

void writeLayout(Output &output, const Types &device) {
  for (const Kernel &kernel : device.kernels)
    writeKernel(output, kernel);
  for (const Type *type : device.reached)
    writeType(output, *type);
}

void writeComparison(Output &output, const Comparison &comparison) {
  for (const Mismatch &mismatch : comparison.mismatches) {
    output.print("{} {}: {}\n", styled("mismatch:", Style::Red, output.colour()),
                 printable(mismatch.type + (mismatch.field.empty() ? "" : "." + mismatch.field)),
                 differences(mismatch));
    if (mismatch.follows.empty())
      writeReason(output, mismatch.reason);
    else
      output.print("  cause: follows from '{}'\n", printable(mismatch.follows));
  }
  for (const Hazard &hazard : comparison.hazards) {
    output.print("{} {}: the same place on both sides, but not portable\n",
                 styled("warning:", Style::Magenta, output.colour()),
                 printable(hazard.type + '.' + hazard.field));
    writeReason(output, hazard.reason);
  }
  output.print("{} in {} compared with the host\n",
               counted(comparison.mismatches.size(), "mismatch"),
               counted(comparison.compared.size(), "type"));
}

void writeLayoutJson(render::Json &json, const Types &device, const Comparison &comparison) {
  const auto objects = [&](std::string_view name, const auto &list, const auto &write) {
    json.array(name, [&] {
      for (const auto &element : list)
        json.object([&] { write(json, element); });
    });
  };
  objects("kernels", device.kernels, writeKernelJson);
  objects("types", device.reached,
          [&](render::Json &, const Type *type) { writeTypeJson(json, *type); });
  objects("compared", comparison.compared, [&](render::Json &, const TypePair &pair) {
    json.field("type", displayName(*pair.device));
    json.object("host", [&] { writeTypeJson(json, *pair.host); });
  });
  objects("mismatches", comparison.mismatches, writeMismatchJson);
  objects("warnings", comparison.hazards, [&](render::Json &, const Hazard &hazard) {
    json.field("type", hazard.type);
    json.field("field", hazard.field);
    writeReasonJson(json, hazard.reason);
  });
}

} // namespace kloupe::compile
