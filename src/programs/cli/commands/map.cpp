// `kloupe map`: one view of a link map or binary, or the difference between two.
#include "cli/command.h"
#include "hostcode/map/print.h"
#include "hostcode/map/sizes.h"
#include "render/report/report.h"
#include "support/error.h"

namespace kloupe::cli {
namespace {

hostcode::LinkMap readMap(const std::string &path) {
  Bytes bytes = readFile(path);
  return withContext(path, [&] { return hostcode::readLinkMap(bytes); });
}

class Map final : public Command {
  std::string path;
  std::string newerPath;
  std::string why;
  std::string logPath;
  std::string outputPath;
  std::optional<uint64_t> top;
  bool discarded = false;
  bool html = false;
  bool json = false;

  void declare(Arguments &arguments) override {
    arguments.positional("FILE", &path, "A linker's map file, or a binary");
    arguments.positional("NEWER", &newerPath, "A second one, to show what changed").required(false);
    arguments.option("--top", "N", &top, "Rows in each table (default 15; 0 for all)");
    arguments.option("--why", "MEMBER", &why, "Show the references that brought this member in");
    arguments.flag("--discarded", &discarded, "List all that the linker discarded");
    arguments.option("--log", "FILE", &logPath,
                     "What lld printed for --why-extract and --print-gc-sections");
    arguments.flag("--html", &html, "Write a treemap; the default for -o NAME.html");
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  int run() override {
    html |= outputPath.ends_with(".html");
    int views = !why.empty() + discarded + html;
    if (views > 1 || (views == 1 && (json || !newerPath.empty())))
      fail("--why, --discarded and --html each stand alone: no second map, and no --json");
    hostcode::LinkMap map = readMap(path);
    if (!logPath.empty()) {
      Bytes log = readFile(logPath);
      withContext(logPath, [&] { hostcode::addLinkerLog(map, log.text()); });
    }
    Output output(outputPath);
    bool differs = false;
    if (!newerPath.empty())
      differs = json ? hostcode::printChangesJson(output, map, readMap(newerPath))
                     : hostcode::printChanges(output, map, readMap(newerPath), top.value_or(15));
    else if (!why.empty())
      hostcode::printWhy(output, map, why);
    else if (discarded)
      hostcode::printDiscarded(output, map);
    else if (html)
      render::writeSizeReport(output, path, hostcode::sizeTree(map, path));
    else if (json)
      hostcode::printMapJson(output, map);
    else
      hostcode::printMap(output, map, top.value_or(15));
    output.commit();
    return differs ? status::found : status::ok;
  }
};

const Registration<Map> registration("map", Group::Host,
                                     "Show what takes the room in a program, and why",
                                     "kloupe map prog.map --why printf.o");

} // namespace
} // namespace kloupe::cli
