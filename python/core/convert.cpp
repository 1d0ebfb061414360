#include "python/core/convert.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <shoal/diagnostic_code.hpp>

namespace shoal::python {
namespace {

/// Without a limit, a list that holds itself would overflow the stack.
constexpr std::size_t deepestValue = 64;

Value nestedValue(py::handle object, std::size_t depth) {
  if (depth > deepestValue) throw Error("a value is nested more than " + std::to_string(deepestValue) + " deep");
  if (py::isinstance<py::bool_>(object)) return object.cast<bool>();
  if (py::isinstance<py::int_>(object) || py::isinstance<py::float_>(object)) {
    return static_cast<double>(py::float_(py::reinterpret_borrow<py::object>(object)));
  }
  if (py::isinstance<py::str>(object)) return static_cast<std::string>(py::reinterpret_borrow<py::str>(object));
  if (py::isinstance<py::dict>(object)) {
    std::vector<std::pair<std::string, Value>> components;
    std::vector<std::pair<Value, Value>> entries;
    for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(object)) {
      entries.emplace_back(nestedValue(key, depth + 1), nestedValue(value, depth + 1));
      const auto& [name, component] = entries.back();
      if (name.kind() == Type::Kind::String) components.emplace_back(name.asString(), component);
    }
    // A map from strings stands for a record too, but only a record can have values of several types.
    const bool hasNames = components.size() == entries.size();
    Value map = Value::map(std::move(entries));
    return hasNames && !map.type() ? Value::record(std::move(components)) : map;
  }
  if (py::isinstance(object, py::module_::import("types").attr("SimpleNamespace"))) {
    std::vector<std::pair<std::string, Value>> components;
    for (const auto& [name, value] : py::dict(object.attr("__dict__"))) {
      components.emplace_back(py::str(name), nestedValue(value, depth + 1));
    }
    return Value::record(std::move(components));
  }
  if (py::isinstance<py::tuple>(object) || py::isinstance<py::list>(object)) {
    std::vector<Value> items;
    for (const py::handle item : object) items.push_back(nestedValue(item, depth + 1));
    // As in a scenario, items of several types make a tuple.
    const bool isList = py::isinstance<py::list>(object) && Value::list(items).type();
    return isList ? Value::list(std::move(items)) : Value::tuple(std::move(items));
  }
  if (py::hasattr(object, "tolist")) return nestedValue(object.attr("tolist")(), depth + 1);  // NumPy's.
  throw Error("a value cannot be a `" + py::type::handle_of(object).attr("__name__").cast<std::string>() + "`", {},
              "give a number, a bool or a string, or a tuple, list or dict of these");
}

/// The key of a dict must be hashable, so there a list or a record is a tuple, and a map a tuple of pairs.
py::object objectOf(const Value& value, bool isKey) {
  switch (value.kind()) {
    case Type::Kind::Num: return py::float_(value.asNum());
    case Type::Kind::Bool: return py::bool_(value.asBool());
    case Type::Kind::String: return toText(value.asString());
    default: break;
  }
  if (value.kind() == Type::Kind::Map && !isKey) {
    py::dict entries;
    for (const Value& entry : value.items())
      entries[objectOf(entry.items()[0], true)] = objectOf(entry.items()[1], false);
    return entries;
  }
  if (value.isRecord() && !isKey) {
    py::dict components;
    for (const std::string& name : value.names()) components[toText(name)] = objectOf(value.component(name), false);
    return components;
  }
  py::list items;
  for (const Value& item : value.items()) items.append(objectOf(item, isKey));
  if (value.kind() == Type::Kind::List && !isKey) return items;
  return py::tuple(items);
}

py::dict fromLocation(const Location& location) {
  return py::dict("file"_a = toText(location.file), "line"_a = location.line, "column"_a = location.column);
}

py::array observationRows(std::span<const Decision> decisions) {
  const std::span<const Value> first = decisions.front().observations;
  const std::vector shape{static_cast<py::ssize_t>(decisions.size()), static_cast<py::ssize_t>(first.size())};
  if (std::ranges::count(first, Type::Kind::String, &Value::kind) > 0) {
    py::list all;
    for (const Decision& decision : decisions) {
      for (const Value& value : decision.observations) all.append(fromValue(value));
    }
    return py::module_::import("numpy").attr("array")(all, "dtype"_a = "object").attr("reshape")(shape);
  }
  Nums rows(shape);
  double* next = rows.mutable_data();
  for (const Decision& decision : decisions) {
    for (const Value& value : decision.observations) {
      *next++ = value.kind() == Type::Kind::Num ? value.asNum() : static_cast<double>(value.asBool());
    }
  }
  return rows;
}

}  // namespace

py::str toText(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<py::ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

Value toValue(py::handle object) {
  Value value = nestedValue(object, 0);
  if (!value.type()) throw Error("the keys of a dict must have one type, and so must its values");
  return value;
}

std::map<std::string, Value> toValues(const py::dict& objects) {
  std::map<std::string, Value> values;
  for (const auto& [name, object] : objects) values.emplace(py::str(name), toValue(object));
  return values;
}

py::object fromValue(const Value& value) { return objectOf(value, false); }

py::dict fromValues(const std::map<std::string, Value>& values) {
  py::dict objects;
  for (const auto& [name, value] : values) objects[toText(name)] = fromValue(value);
  return objects;
}

py::dict fromDiagnostic(const Diagnostic& diagnostic) {
  py::list notes;
  for (const auto& [message, location] : diagnostic.notes) {
    notes.append(py::make_tuple(toText(message), fromLocation(location)));
  }
  return py::dict("message"_a = toText(diagnostic.message), "code"_a = toText(codeName(diagnostic.code)),
                  "subject"_a = toText(diagnostic.subject), "location"_a = fromLocation(diagnostic.location),
                  "label"_a = toText(diagnostic.label), "hint"_a = toText(diagnostic.hint), "notes"_a = notes,
                  "text"_a = toText(render(diagnostic)));
}

void warnOf(std::span<const Diagnostic> warnings) {
  for (const Diagnostic& warning : warnings) py::module_::import("shoal._errors").attr("warn")(fromDiagnostic(warning));
}

py::dict fromHole(const HoleInfo& hole) {
  py::dict observations;
  for (const auto& [name, type] : hole.observations) observations[toText(name)] = type.toString();
  py::dict described("observations"_a = observations, "actions"_a = py::tuple(py::cast(hole.actions)),
                     "per_neighbour"_a = hole.perNeighbour);
  if (const auto& choice = hole.continuous) {
    described["choice"] = choice->name;
    const std::span<const std::string> names = choice->type.names();
    described["components"] = py::tuple(py::cast(std::vector(names.begin(), names.end())));
    described["low"] = py::tuple(py::cast(choice->bounds.low));
    described["high"] = py::tuple(py::cast(choice->bounds.high));
  }
  return described;
}

sim::BatchCallback toCallback(py::function function) {
  const std::shared_ptr<py::function> held(new py::function(std::move(function)),
                                           [](const py::function* last) { withGil([last] { delete last; }); });
  return [held](std::span<const Decision> decisions, std::span<double> answers) {
    withGil([&] {
      try {
        const Nums given(
            callParking(*held, py::make_tuple(observationRows(decisions), decisions.front().defaults.size())));
        if (static_cast<std::size_t>(given.size()) != answers.size())
          throw Error("the function gave the wrong number of answers");
        std::copy_n(given.data(), answers.size(), answers.begin());
      } catch (const py::error_already_set&) {
        // The package has kept the exception, and raises it again once the run has failed.
        throw Error("the function raised an exception");
      }
    });
  };
}

}  // namespace shoal::python
