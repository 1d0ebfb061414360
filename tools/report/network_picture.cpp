#include "tools/report/network_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/columns.hpp"
#include "tools/report/ground_picture.hpp"
#include "tools/report/markup.hpp"

namespace shoal::report {
namespace {

constexpr double pictureWidth = 760;
constexpr double border = 14;
constexpr double greatestHeight = 480;
constexpr double inset = 26;
constexpr double mapTop = 24 + inset;
constexpr double legendLine = 18;
constexpr double longestArrow = 30;
constexpr std::size_t mostNamesDrawn = 60;

std::string shapeMarker(std::string_view path, std::string_view fill, std::string_view stroke, sim::Point at,
                        double radius) {
  return fmt::format(R"svg(<path transform="translate({:.1f} {:.1f}) scale({:.2f})" d="{}" fill="{}" stroke="{}" )svg"
                     R"(stroke-width="0.25"/>)",
                     at.x, at.y, radius, path, fill, stroke);
}

/// The player draws the same shapes. `form` is a place in `formPaths`.
std::string marker(Look look, Colour colour, sim::Point at, double radius, std::size_t form = 0) {
  switch (look) {
    case Look::Infinite: return shapeMarker("M0 -1L1 .8H-1Z", "#fff", "#24292f", at, radius);
    case Look::MinusInfinite: return shapeMarker("M0 1L1 -.8H-1Z", "#fff", "#24292f", at, radius);
    case Look::NotANumber: return shapeMarker("M0 -1L1 0L0 1L-1 0Z", "#e7298a", "#24292f", at, radius);
    case Look::Missing: return shapeMarker("M-.6 -.6H.6V.6H-.6Z", "#fff", "#8c959f", at, radius);
    case Look::Dead: return shapeMarker("M-.8 -.8L.8 .8M-.8 .8L.8 -.8", "none", "#57606a", at, radius);
    case Look::Coloured: break;
  }
  if (form > 0) return shapeMarker(formPaths.at(form), cssColour(colour), "none", at, radius);
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}"/>)", at.x, at.y, radius,
                     cssColour(colour));
}

std::string outlineMarker(std::size_t number, sim::Point at, double radius) {
  return shapeMarker(outlinePaths[number % outlinePaths.size()], "none",
                     cssColour(outlineColours[number % outlineColours.size()]), at, radius);
}

/// The two strokes at the `tip` of an arrow that comes from `tail`.
std::string arrowHead(sim::Point tail, sim::Point tip) {
  const double length = norm(tip - tail);
  if (!(length > 0.5)) return {};
  const sim::Point back = (tail - tip) * (std::min(5.0, length) / length);
  const sim::Point aside{back.y / 2, -back.x / 2};
  const sim::Point left = tip + back + aside;
  const sim::Point right = tip + back - aside;
  return fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}L{:.1f} {:.1f}", left.x, left.y, tip.x, tip.y, right.x, right.y);
}

std::string arrowPath(sim::Point tail, sim::Point tip) {
  return fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}{}", tail.x, tail.y, tip.x, tip.y, arrowHead(tail, tip));
}

/// Entries from left to right, in as many lines as they need.
class Legend {
 public:
  explicit Legend(double top) : y(top) {}

  /// `draw` is given the middle of a symbol.
  template <typename Draw>
  void entry(const std::string& text, Draw draw) {
    if (x_ + 16 + textWidth(text) > pictureWidth - border) newLine();
    markup += draw(sim::Point{x_ + 6, y});
    markup += svgText(x_ + 17, y + 4, text);
    x_ += textWidth(text) + 30;
  }

  void scale(const NumRange& nums, Colour (*colourAt)(double)) {
    const int digits = std::max(nums.digitsFor((nums.high - nums.low) / 10), 4);
    const std::string low = io::shortNum(nums.low, digits);
    const std::string high = io::shortNum(nums.high, digits);
    markup += svgText(x_, y + 4, low);
    x_ += textWidth(low) + 6;
    const int steps = low == high ? 3 : 40;
    for (int step = 0; step < steps; ++step, x_ += 4) {
      markup += fmt::format(R"(<rect x="{:.0f}" y="{:.0f}" width="5" height="10" fill="{}"/>)", x_, y - 5,
                            cssColour(colourAt(low == high ? 0.5 : step / (steps - 1.0))));
    }
    if (low != high) markup += svgText(x_ + 7, y + 4, high);
    x_ += textWidth(high) + 26;
  }

  /// Starts a line about something else.
  void topic(const std::string& name) {
    newLine();
    const std::string text = shortened(name, 40) + ':';
    markup += svgText(x_, y + 4, text, R"(fill="#57606a")");
    x_ += textWidth(text) + 6;
  }

  std::string markup;
  double y;

 private:
  void newLine() {
    x_ = border;
    y += legendLine;
  }

  double x_ = border;
};

class NetworkPicture {
 public:
  NetworkPicture(const Watcher& watcher, const Showing& showing, PictureUse use)
      : watcher_(watcher),
        view_(watcher.latest),
        showing_(showing),
        inFilm_(use == PictureUse::InFilm),
        showsRun_(inFilm_ || watcher.hasGround() || showing.trails > 0),
        camera_(watcher, showing, extent(), {pictureWidth - 2 * inset, greatestHeight}, pictureWidth, mapTop),
        colouring_(view_.readings[showing.colour]) {
    if (inFilm_) colouring_.widen(channel(showing.colour).spread, channel(showing.colour).values);
    const sim::Point size = camera_.size();
    const auto count = static_cast<double>(view_.places.size());
    radius_ =
        std::clamp(0.32 * std::max(std::sqrt(size.x * size.y / count), std::max(size.x, size.y) / count), 1.0, 11.0);
    // Short links and streets show that devices huddle in a part of the map.
    const double link = watcher.linkLengths.mean * camera_.scale();
    if (showsRun_ && link > 0) radius_ = std::min(radius_, std::max(0.17 * link, 3.0));
    if (!watcher.scenery.streets.empty()) radius_ = std::min(radius_, 4.5);
  }

  std::string svg(const std::string& title) const {
    const std::string heading =
        fmt::format("{}: {} at {} s", title, channel(showing_.colour).label(), io::shortNum(view_.time));
    std::string markup = svgTitle(heading, pictureWidth);
    if (const std::string ground = groundMarkup(watcher_, showing_, camera_); !ground.empty()) {
      // An inner image cuts off what reaches past the map.
      markup +=
          fmt::format("<svg y=\"{0}\" width=\"{1}\" height=\"{2:.0f}\" viewBox=\"0 {0} {1} {2:.0f}\">\n{3}</svg>\n",
                      mapTop - border, pictureWidth, camera_.size().y + 2 * border, ground);
    }
    if (showing_.links) markup += links();
    markup += "<g class=\"devices\">\n" + devices() + names() + "</g>\n" + outlines() + arrows();

    Legend legend(mapTop + camera_.size().y + inset + 6);
    explainColours(legend);
    explainTheRest(legend);
    markup += legend.markup;
    double y = legend.y + 8;
    for (const std::string& note : watcher_.notes()) {
      y += 16;
      markup += svgText(border, y, note, R"(fill="#57606a" font-size="11")");
    }
    // Video encoders want an even height.
    return svgImage(pictureWidth, inFilm_ ? 2 * std::ceil(y / 2) + 12 : y + 12, heading, markup);
  }

 private:
  const Channel& channel(std::size_t number) const { return watcher_.channels[number]; }
  sim::Point pixel(std::size_t device) const { return camera_.pixel(view_.places[device]); }

  Extent extent() const {
    if (showsRun_) return watcher_.extent();
    Extent now;
    for (const sim::Point place : view_.places) now.add(place);
    return now;
  }

  double radiusOf(std::size_t device) const {
    if (!showing_.size) return radius_;
    return radius_ * channel(*showing_.size).sizeOf(view_.readings[*showing_.size][device].value);
  }

  std::string links() const {
    std::string markup = R"(<path fill="none" stroke="#d0d7de" stroke-width="0.8" d=")";
    for (const auto& [from, to] : view_.links) {
      markup += fmt::format("M{:.0f} {:.0f}L{:.0f} {:.0f}", pixel(from).x, pixel(from).y, pixel(to).x, pixel(to).y);
    }
    markup += "\"/>\n";
    if (view_.oneWayLinks.empty()) return markup;
    markup += R"(<path class="one-way" fill="none" stroke="#8c959f" stroke-width="0.8" d=")";
    for (const auto& [from, to] : view_.oneWayLinks) {
      const sim::Point way = pixel(to) - pixel(from);
      const double gap = radiusOf(to) + 1;
      if (norm(way) > gap) markup += arrowPath(pixel(from), pixel(to) - way * (gap / norm(way)));
    }
    return markup + "\"/>\n";
  }

  /// From the lowest to the topmost. On a flat map, rare categories and shapes go on top, so that no crowd hides them.
  std::vector<std::size_t> drawingOrder() const {
    const std::vector<Reading>& readings = view_.readings[showing_.colour];
    std::vector<std::size_t> order(readings.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t device) {
      const Reading& reading = readings[device];
      if (const Look look = lookOf(reading); look != Look::Coloured || !reading.value)
        return colouring_.shapes.at(look);
      return reading.value->kind() == Type::Kind::Num ? readings.size()
                                                      : colouring_.categories.at(*reading.value).count;
    });
    std::ranges::stable_sort(order, {}, [&](std::size_t device) { return camera_.seen(view_.places[device]).z; });
    return order;
  }

  std::string devices() const {
    std::string markup;
    for (const std::size_t device : drawingOrder()) {
      const Reading& reading = view_.readings[showing_.colour][device];
      const Look look = lookOf(reading);
      const Colour colour = look == Look::Coloured && reading.value ? colouring_.colourOf(*reading.value) : 0;
      const std::size_t form =
          showing_.shape ? channel(*showing_.shape).formOf(view_.readings[*showing_.shape][device].value) : 0;
      markup += marker(look, colour, pixel(device), radiusOf(device), form) + '\n';
    }
    return markup;
  }

  std::string names() const {
    std::string markup;
    for (std::size_t device = 0; watcher_.ids.size() <= mostNamesDrawn && device < watcher_.ids.size(); ++device) {
      const std::string name = shortened(watcher_.nameOf(device), 30);
      const double x = std::clamp(pixel(device).x, textWidth(name) / 2, pictureWidth - textWidth(name) / 2);
      if (!name.empty()) markup += svgText(x, pixel(device).y - radius_ - 4, name, R"(text-anchor="middle")");
    }
    return markup;
  }

  std::string outlines() const {
    std::string markup;
    for (std::size_t number = 0; number < showing_.outlines.size(); ++number) {
      const double gap = 2.5 + 1.5 * static_cast<double>(std::min<std::size_t>(number, 3));
      markup += "<g class=\"outlines\">";
      for (std::size_t device = 0; device < watcher_.ids.size(); ++device) {
        const Reading& reading = view_.readings[showing_.outlines[number]][device];
        if (!reading.alive || reading.value != Value(true)) continue;
        markup += outlineMarker(number, pixel(device), radiusOf(device) + gap);
      }
      markup += "</g>\n";
    }
    return markup;
  }

  std::string arrows() const {
    if (!showing_.arrows) return {};
    const double longest = channel(*showing_.arrows).longest;
    std::string path;
    for (std::size_t device = 0; device < watcher_.ids.size(); ++device) {
      const Reading& reading = view_.readings[*showing_.arrows][device];
      if (!reading.alive || !reading.value) continue;
      const sim::Point vector = vectorOf(*reading.value);
      if (!std::isfinite(norm(vector)) || norm(vector) == 0) continue;
      const sim::Point way = camera_.seen(drawnPoint(vector, watcher_.space) / longest) * (longestArrow + radius_);
      path += arrowPath(pixel(device), pixel(device) + sim::Point{way.x, way.y});
    }
    return fmt::format("<path class=\"arrows\" fill=\"none\" stroke=\"#24292f\" d=\"{}\"/>\n", path);
  }

  void explainColours(Legend& legend) const {
    const double top = legend.y;
    if (colouring_.nums.count > 0) legend.scale(colouring_.nums, ramp);
    for (const auto& [value, category] : colouring_.categories) {
      if (category.rank == palette.size()) {
        legend.entry(fmt::format("{} more share these colours", colouring_.categories.size() - category.rank),
                     [](sim::Point /*at*/) { return ""; });
        break;
      }
      const Colour colour = colouring_.colourOf(value);
      legend.entry(shortened(value.toString(), 30),
                   [&](sim::Point at) { return marker(Look::Coloured, colour, at, 6); });
    }
    for (const auto& shape : colouring_.shapes) {
      legend.entry(lookNames[static_cast<std::size_t>(shape.first)],
                   [&](sim::Point at) { return marker(shape.first, 0, at, 6); });
    }
    // A film leaves room for the longest legend that a frame can have.
    const Type& type = channel(showing_.colour).type;
    if (inFilm_) legend.y = top + legendLine * (type == Type::num() || type == Type::boolean() ? 1 : 5);
  }

  void explainTheRest(Legend& legend) const {
    constexpr Colour grey = 0x6E7781;
    if (showing_.size) {
      const Channel& sized = channel(*showing_.size);
      const bool isBool = sized.type == Type::boolean();
      legend.topic("size, " + sized.label());
      for (const Value& end :
           isBool ? std::array<Value, 2>{false, true} : std::array<Value, 2>{sized.spread.low, sized.spread.high}) {
        legend.entry(io::shortValue(end, 4),
                     [&](sim::Point at) { return marker(Look::Coloured, grey, at, 4.5 * sized.sizeOf(end)); });
      }
    }
    if (showing_.shape) {
      const std::vector<Value> formed = channel(*showing_.shape).formed();
      legend.topic("shape, " + channel(*showing_.shape).label());
      const std::size_t forms = std::min(channel(*showing_.shape).values.size(), formPaths.size());
      for (std::size_t form = 0; form < forms; ++form) {
        legend.entry(form < formed.size() ? shortened(formed[form].toString(), 30) : "any other",
                     [&](sim::Point at) { return marker(Look::Coloured, grey, at, 6, form); });
      }
    }
    if (!showing_.outlines.empty()) legend.topic("outlines");
    for (std::size_t number = 0; number < showing_.outlines.size(); ++number) {
      legend.entry(shortened(channel(showing_.outlines[number]).label(), 40),
                   [&](sim::Point at) { return outlineMarker(number, at, 6); });
    }
    if (showing_.arrows) {
      legend.topic("arrows, " + channel(*showing_.arrows).label());
      legend.entry("the longest is " + io::shortNum(channel(*showing_.arrows).longest, 4), [](sim::Point at) {
        return fmt::format(R"(<path fill="none" stroke="#24292f" d="{}"/>)",
                           arrowPath(at - sim::Point{6, 0}, at + sim::Point{6, 0}));
      });
    }
    if (showing_.background) {
      const Watcher::Signal& signal = watcher_.signals[*showing_.background];
      legend.topic("background, signal " + signal.name);
      if (signal.isBool) {
        legend.entry("true", [](sim::Point at) { return marker(Look::Coloured, wash(1), at, 6, 1); });
      } else if (signal.spread.count > 0) {
        legend.scale(signal.spread, wash);
      }
    }
  }

  const Watcher& watcher_;
  const NetworkView& view_;
  const Showing& showing_;
  bool inFilm_;
  bool showsRun_;  ///< Whether the map holds everywhere that a device has been.
  Camera camera_;
  Colouring colouring_;
  double radius_ = 1;
};

}  // namespace

std::string networkSvg(const Watcher& watcher, const Showing& showing, const std::string& title, PictureUse use) {
  return NetworkPicture(watcher, showing, use).svg(title);
}

}  // namespace shoal::report
