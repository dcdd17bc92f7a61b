// A profile for people: what wastes the most, then each line, then the kernel as a whole.
#include "support/text.h"
#include "formats/demangle.h"
#include "profile/advice.h"
#include "profile/write.h"
#include "render/text_table.h"
#include "support/terminal.h"

#include <algorithm>

namespace kloupe::profile {
namespace {

using render::TextTable;

constexpr size_t longestExcerpt = 72;

std::string excerptOf(std::string_view text) {
  text = trim(text);
  size_t end = std::min(text.size(), longestExcerpt);
  while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80)
    ++end;
  return std::string(text.substr(0, end)) + (end < text.size() ? "..." : "");
}

/// Each with the number of later instructions that have the same, as in an unrolled loop.
std::vector<std::pair<Advice, size_t>> distinctAdviceOn(const KernelProfile &kernel) {
  std::vector<std::pair<Advice, size_t>> list;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (Advice &advice : adviseOn(kernel)) {
    const size_t place =
        advice.address
            ? places.try_emplace({advice.summary, advice.cause}, list.size()).first->second
            : list.size();
    if (place == list.size())
      list.emplace_back(std::move(advice), 0);
    else
      ++list[place].second;
  }
  return list;
}

void writeAdvice(Output &output, const KernelProfile &kernel, size_t most) {
  const auto list = distinctAdviceOn(kernel);
  for (const auto &[advice, repeats] : std::span(list).first(std::min(most, list.size()))) {
    const std::string place =
        placeOf(advice.where) + (advice.column ? fmt::format(":{}", advice.column) : "");
    output.print("{} {} {}\n", styled(printable(place) + ":", Style::Bold, output.colour()),
                 styled(fmt::format("{}:", advice.kind), Style::Yellow, output.colour()),
                 printable(advice.summary));
    if (advice.address)
      output.print("{:#5x} | {}\n", *advice.address,
                   printable(excerptOf(kernel.instructions.at({0, *advice.address}).text)));
    else if (const std::string &text = kernel.lines.at(advice.where).text; !text.empty())
      output.print("{:>5} | {}\n", advice.where.line, printable(excerptOf(text)));
    if (repeats != 0)
      output.print("  and the same at {}\n", counted(repeats, "later instruction"));
    output.print("  cause: {}\n  cure:  {}\n\n", printable(advice.cause), printable(advice.cure));
  }
  if (list.empty())
    output.print("No line wastes much.\n\n");
  else if (list.size() > most)
    output.print("{} more like these; --top shows them.\n\n", list.size() - most);
}

TextTable tableOfCounts(std::string first, std::string last) {
  std::vector<TextTable::Column> columns;
  for (const char *heading : {"", "runs", "lanes", "diverged", "requests", "sectors", "fewest",
                              "local", "passes", "fewest", "contended", "barriers"})
    columns.push_back({heading, TextTable::Align::Right});
  columns.front().heading = std::move(first);
  columns.push_back({std::move(last)});
  return TextTable(std::move(columns));
}

std::vector<std::string> rowOf(std::string first, const Counts &counts, std::string_view last) {
  const uint64_t warps = counts[Count::WarpExecutions];
  std::vector<std::string> cells{
      std::move(first), warps == 0 ? "never" : grouped(counts[Count::Executions]),
      warps == 0 ? ""
                 : fmt::format("{:.3g}", static_cast<double>(counts[Count::Executions]) /
                                             static_cast<double>(warps))};
  for (const Count count : {Count::DivergentBranches, Count::GlobalRequests, Count::GlobalSectors,
                            Count::FewestGlobalSectors, Count::LocalRequests, Count::LocalPasses,
                            Count::FewestLocalPasses, Count::ContendedAtomics, Count::Barriers})
    cells.push_back(counts[count] == 0 ? "" : grouped(counts[count]));
  cells.push_back(excerptOf(last));
  return cells;
}

void writeLines(Output &output, const KernelProfile &kernel) {
  for (auto line = kernel.lines.begin(); line != kernel.lines.end();) {
    const std::string &file = line->first.file;
    TextTable table = tableOfCounts("line", file);
    bool hasText = false;
    for (; line != kernel.lines.end() && line->first.file == file; ++line) {
      table.addRow(rowOf(line->first.line == 0 ? "-" : std::to_string(line->first.line),
                         line->second.counts, line->second.text));
      hasText |= !line->second.text.empty();
    }
    // A table leaves out an empty column, and so would lose the file's name.
    if (!hasText)
      output.print("{}\n", printable(file));
    table.writeText(output);
    output.write("\n");
  }
}

void writeInstructions(Output &output, const KernelProfile &kernel) {
  const bool hasLines = kernel.instructions.begin()->first.first != 0;
  TextTable table = tableOfCounts(hasLines ? "line" : "address", "instruction");
  for (const auto &[key, instruction] : kernel.instructions)
    table.addRow(rowOf(hasLines ? std::to_string(key.first) : fmt::format("{:#x}", key.second),
                       instruction.counts, instruction.text));
  table.writeText(output);
  output.write("\n");
}

void writeTotals(Output &output, const KernelProfile &kernel, bool hasLines) {
  const Counts totals = kernel.totals();
  output.print("global memory: {} bytes read, {} written, {} distinct\n",
               grouped(totals[Count::GlobalBytesRead]), grouped(totals[Count::GlobalBytesWritten]),
               grouped(kernel.distinctBytes));
  std::vector<std::string> kinds;
  for (auto index = static_cast<size_t>(Count::IntegerOperations); index < countNames.size();
       ++index)
    if (totals.values[index] != 0)
      kinds.push_back(fmt::format("{} {}", grouped(totals.values[index]),
                                  split(countNames[index], '_').front()));
  output.print("operations:    {}", kinds.empty() ? "none" : join(kinds, ", "));
  if (totals.floatOperations() != 0 && totals.globalBytes() != 0)
    output.print("; {:.3g} floating-point for each byte",
                 static_cast<double>(totals.floatOperations()) /
                     static_cast<double>(totals.globalBytes()));

  size_t ran = 0;
  size_t ways = 0;
  size_t taken = 0;
  for (const auto &[where, line] : kernel.lines) {
    ran += line.counts[Count::WarpExecutions] != 0;
    for (const auto &[spot, counts] : line.branches) {
      ways += counts.size();
      taken += counts.size() - std::ranges::count(counts, 0);
    }
  }
  if (!hasLines)
    ran = std::ranges::count_if(kernel.instructions, [](const auto &instruction) {
      return instruction.second.counts[Count::WarpExecutions] != 0;
    });
  output.print("\ncoverage:      {} of {} ran", ran,
               hasLines ? counted(kernel.lines.size(), "line")
                        : counted(kernel.instructions.size(), "instruction"));
  output.write(ways == 0 ? "\n" : fmt::format(", and {} of {} ways of branches\n", taken, ways));
  if (!kernel.uncounted.empty())
    output.print(
        "not counted:   the memory accesses of {}\n",
        printable(join(std::vector(kernel.uncounted.begin(), kernel.uncounted.end()), ", ")));
  if (kernel.lostLanes)
    output.print(
        "inexact:       some lanes got too far ahead of their warp, and were counted apart\n");
}

} // namespace

std::string placeOf(const Where &where) {
  return where.line == 0 ? where.file : fmt::format("{}:{}", where.file, where.line);
}

void writeText(Output &output, const Profile &profile, const TextOptions &options) {
  for (const KernelProfile &kernel : profile.kernels) {
    output.print("{}{}: {}, {} {}{}, by the rules of {} ({}, {} lanes)\n\n",
                 &kernel == profile.kernels.data() ? "" : "\n",
                 styled(printable(formats::demangle(kernel.name)), Style::Bold, output.colour()),
                 counted(kernel.launches, "launch"), grouped(kernel.workItems),
                 kernel.isCuda ? "thread" : "work-item", kernel.workItems == 1 ? "" : "s",
                 kernel.arch, kernel.rules->family, kernel.lanes);
    writeAdvice(output, kernel, options.mostAdvice);
    const bool hasLines =
        std::ranges::any_of(kernel.lines, [](const auto &line) { return line.first.line != 0; });
    if (hasLines)
      writeLines(output, kernel);
    if ((options.instructions || !hasLines) && !kernel.instructions.empty())
      writeInstructions(output, kernel);
    writeTotals(output, kernel, hasLines);
  }
}

} // namespace kloupe::profile
