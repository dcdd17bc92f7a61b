#include "render/graph/graphviz.h"

#include "support/error.h"
#include "support/text.h"

#include <gvc.h>

#include <algorithm>
#include <cmath>

namespace kloupe::render {
namespace {

/// What Graphviz has complained of. It has one handler for the whole process.
std::string &complaints() {
  static std::string text;
  return text;
}

GVC_t *context() {
  static GVC_t *const shared = [] {
    agseterrf([](char *message) {
      complaints() += message;
      return 0;
    });
    return gvContext();
  }();
  return shared;
}

class LaidOutGraph {
public:
  explicit LaidOutGraph(const std::string &dot) {
    GVC_t *gvc = context();
    complaints().clear();
    graph.reset(agmemread(dot.c_str()));
    if (!graph || gvLayout(gvc, graph.get(), "dot") != 0)
      fail("Graphviz cannot lay out the graph: {}", trim(complaints()));
  }
  ~LaidOutGraph() { gvFreeLayout(context(), graph.get()); }

  Agraph_t *get() const { return graph.get(); }
  Size size() const { return {GD_bb(get()).UR.x, GD_bb(get()).UR.y}; }

private:
  std::unique_ptr<Agraph_t, int (*)(Agraph_t *)> graph{nullptr, agclose};
};

/// Keeps a bitmap within what Cairo can make and a viewer can open.
void chooseResolution(const LaidOutGraph &graph, const Diagnostics &diagnostics) {
  constexpr double sharp = 2;
  constexpr double legible = 0.9;
  constexpr double longestSide = 32000;
  constexpr double mostPixels = 24e6;
  constexpr double margins = 36;
  double width = graph.size().width + margins;
  double height = graph.size().height + margins;
  double scale = std::min(
      {sharp, longestSide / std::max(width, height), std::sqrt(mostPixels / (width * height))});
  GD_drawing(graph.get())->dpi = 72 * scale;
  if (scale < legible)
    diagnostics.warn("the picture is too large for a legible PNG; use SVG or PDF, or draw less");
}

class GeometryReader {
public:
  GeometryReader(const LaidOutGraph &graph, const Picture &drawn) : picture(drawn) {
    geometry.size = graph.size();
    geometry.nodes.resize(picture.nodes.size());
    geometry.boxes.resize(picture.boxes.size());
    geometry.edges.resize(picture.edges.size());
    readBoxes(graph.get());
    for (Agnode_t *node = agfstnode(graph.get()); node; node = agnxtnode(graph.get(), node)) {
      readNode(node);
      for (Agedge_t *edge = agfstout(graph.get(), node); edge; edge = agnxtout(graph.get(), edge))
        readEdge(edge);
    }
  }

  Geometry geometry;

private:
  static size_t numberIn(const std::string &name) {
    return std::stoul(name.substr(name.find_first_of("0123456789")));
  }
  Point flipped(pointf point) const { return {point.x, geometry.size.height - point.y}; }

  void readBoxes(Agraph_t *outer) {
    for (Agraph_t *box = agfstsubg(outer); box; box = agnxtsubg(box)) {
      boxf bounds = GD_bb(box);
      geometry.boxes.at(numberIn(agnameof(box))) = {
          flipped({bounds.LL.x, bounds.UR.y}),
          {bounds.UR.x - bounds.LL.x, bounds.UR.y - bounds.LL.y}};
      readBoxes(box);
    }
  }

  void readNode(Agnode_t *node) {
    Size size{ND_width(node) * 72, ND_height(node) * 72};
    Point centre = flipped(ND_coord(node));
    geometry.nodes.at(numberIn(agnameof(node))) = {
        {centre.x - size.width / 2, centre.y - size.height / 2}, size};
  }

  void readEdge(Agedge_t *edge) {
    std::string attribute = "id";
    size_t index = numberIn(agget(edge, attribute.data()));
    std::vector<Point> &points = geometry.edges.at(index);
    if (const splines *route = ED_spl(edge); route && route->size > 0) {
      for (pointf point : std::span(route->list[0].list, route->list[0].size))
        points.push_back(flipped(point));
    } else {
      // Graphviz found no way round the nodes. A straight line is better than a missing edge.
      Point tail = flipped(ND_coord(agtail(edge)));
      Point head = flipped(ND_coord(aghead(edge)));
      points = {tail, tail, head, head};
    }
    if (picture.edges[index].upward)
      std::ranges::reverse(points);
  }

  const Picture &picture;
};

} // namespace

std::string draw(const std::string &dot, const std::string &format,
                 const Diagnostics &diagnostics) {
  LaidOutGraph graph(dot);
  if (format == "png")
    chooseResolution(graph, diagnostics);
  char *data = nullptr;
  unsigned length = 0;
  int result = gvRenderData(context(), graph.get(), format.c_str(), &data, &length);
  std::unique_ptr<char, void (*)(char *)> owner(data, gvFreeRenderData);
  if (result != 0 || length == 0)
    fail("Graphviz cannot draw {}: {}", format, trim(complaints()));
  if (!complaints().empty())
    diagnostics.warn("Graphviz: {}", trim(complaints()));
  return {data, length};
}

Geometry layOut(const Picture &picture, std::span<const Size> nodeSizes) {
  return GeometryReader(LaidOutGraph(skeletonDot(picture, nodeSizes)), picture).geometry;
}

} // namespace kloupe::render
