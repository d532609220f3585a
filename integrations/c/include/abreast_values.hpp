// How C++ types cross to a script and back. abreast.hpp includes this.
//
// `Type<T>` has a type's `name` in scripts, and converts it `to` and `from` an `abreast_value`. A host can specialize
// it for types of its own, such as its engine's strings. The C API has checked a value's kind before `from` sees it.

#ifndef ABREAST_VALUES_HPP
#define ABREAST_VALUES_HPP

#include <concepts>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "abreast.h"

namespace abreast {

// A struct's name in scripts: `template <> inline constexpr const char* abreast::struct_name<Unit> = "Unit";`
template <class T>
inline constexpr std::nullptr_t struct_name = nullptr;

template <class T>
concept Struct = std::is_trivially_copyable_v<T> && !std::is_null_pointer_v<decltype(struct_name<T>)>;

// What has the same bytes on both sides. A C++ enum is its underlying int.
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || Struct<T>;

// Holds the items of the lists that are passed in one call.
using Scratch = std::vector<std::vector<abreast_value>>;

template <class T>
struct Type {
    static_assert(sizeof(T) == 0, "this type cannot cross to a script: give it a struct_name, or specialize Type");
};

namespace detail {

inline std::string joined(std::initializer_list<std::string> names) {
    std::string text;
    for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
    return text;
}

template <Plain T>
constexpr const char* plain_name() {
    if constexpr (Struct<T>) {
        return struct_name<T>;
    } else if constexpr (std::is_enum_v<T>) {
        return plain_name<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return "bool";
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? "float32" : "float";
    } else if constexpr (std::is_signed_v<T>) {
        return sizeof(T) == 1 ? "int8" : sizeof(T) == 2 ? "int16" : sizeof(T) == 4 ? "int32" : "int";
    } else {
        return sizeof(T) == 1 ? "uint8" : sizeof(T) == 2 ? "uint16" : sizeof(T) == 4 ? "uint32" : "uint64";
    }
}

template <class T>
constexpr bool is_uint64 = std::string_view(plain_name<T>()) == "uint64";

inline std::span<const abreast_value> items_of(const abreast_value& value) {
    return {value.as.list.items, value.as.list.count};
}

}  // namespace detail

template <>
struct Type<void> {
    static std::string name() { return "void"; }
    static std::monostate from(const abreast_value&) { return {}; }
};

template <Plain T>
struct Type<T> {
    static std::string name() { return detail::plain_name<T>(); }

    static abreast_value to(const T& value, Scratch&) {
        if constexpr (Struct<T>)
            return abreast_struct(struct_name<T>, &value, sizeof(T));
        else if constexpr (std::is_same_v<T, bool>)
            return abreast_bool(value);
        else if constexpr (std::is_floating_point_v<T>)
            return abreast_float(static_cast<double>(value));
        else if constexpr (detail::is_uint64<T>)
            return abreast_uint64(static_cast<uint64_t>(value));
        else
            return abreast_int(static_cast<int64_t>(value));
    }

    static T from(const abreast_value& value) {
        if constexpr (Struct<T>)
            return *static_cast<const T*>(value.as.span.data);
        else if constexpr (std::is_same_v<T, bool>)
            return value.as.boolean;
        else if constexpr (std::is_floating_point_v<T>)
            return static_cast<T>(value.as.number);
        else if constexpr (detail::is_uint64<T>)
            return static_cast<T>(value.as.uint64);
        else
            return static_cast<T>(value.as.integer);
    }
};

template <class T>
requires std::same_as<T, std::string> || std::same_as<T, std::string_view>
struct Type<T> {
    static std::string name() { return "string"; }
    static abreast_value to(const T& text, Scratch&) { return abreast_bytes(text.data(), text.size()); }
    static T from(const abreast_value& value) { return T(value.as.string.data, value.as.string.length); }
};

template <>
struct Type<const char*> {
    static std::string name() { return "string"; }
    static abreast_value to(const char* text, Scratch&) { return abreast_string(text); }
    static const char* from(const abreast_value& value) { return value.as.string.data; }
};

// Neither way makes a copy.
template <class T>
requires Plain<std::remove_const_t<T>>
struct Type<std::span<T>> {
    static constexpr const char* element = detail::plain_name<std::remove_const_t<T>>();

    static std::string name() { return std::string("array<") + element + ">"; }
    static std::span<T> from(const abreast_value& value) {
        return {static_cast<T*>(value.as.span.data), value.as.span.count};
    }

    static abreast_value to(std::span<T> items, Scratch&) {
        if constexpr (std::is_const_v<T>)
            return abreast_array(element, items.data(), sizeof(T), items.size());
        else
            return abreast_writable_array(element, items.data(), sizeof(T), items.size());
    }
};

template <class T>
struct Type<std::vector<T>> {
    static_assert(!std::is_same_v<T, bool>, "a std::vector<bool> holds bits: use a std::span<bool>");

    static std::string name() { return "array<" + Type<T>::name() + ">"; }

    static abreast_value to(const std::vector<T>& vector, Scratch& scratch) {
        if constexpr (Plain<T>) {
            return Type<std::span<const T>>::to(vector, scratch);
        } else {
            std::vector<abreast_value> items;
            for (const T& item : vector) items.push_back(Type<T>::to(item, scratch));
            return abreast_list_of(scratch.emplace_back(std::move(items)).data(), vector.size());
        }
    }

    static std::vector<T> from(const abreast_value& value) {
        std::vector<T> vector;
        if constexpr (Plain<T>) {
            const auto items = Type<std::span<const T>>::from(value);
            vector.assign(items.begin(), items.end());
        } else {
            for (const abreast_value& item : detail::items_of(value)) vector.push_back(Type<T>::from(item));
        }
        return vector;
    }
};

template <class T>
struct Type<std::optional<T>> {
    static std::string name() { return "optional<" + Type<T>::name() + ">"; }
    static abreast_value to(const std::optional<T>& held, Scratch& scratch) {
        return held ? Type<T>::to(*held, scratch) : abreast_none();
    }

    static std::optional<T> from(const abreast_value& value) {
        if (value.kind == ABREAST_NONE) return std::nullopt;
        return Type<T>::from(value);
    }
};

template <class... Parts>
struct Type<std::tuple<Parts...>> {
    static std::string name() { return "tuple<" + detail::joined({Type<Parts>::name()...}) + ">"; }

    static abreast_value to(const std::tuple<Parts...>& tuple, Scratch& scratch) {
        auto convert = [&](const Parts&... parts) { return std::vector{Type<Parts>::to(parts, scratch)...}; };
        return abreast_list_of(scratch.emplace_back(std::apply(convert, tuple)).data(), sizeof...(Parts));
    }

    static std::tuple<Parts...> from(const abreast_value& value) {
        auto convert = [&]<size_t... at>(std::index_sequence<at...>) {
            return std::tuple<Parts...>(Type<Parts>::from(value.as.list.items[at])...);
        };
        return convert(std::index_sequence_for<Parts...>{});
    }
};

template <class Key, class Mapped>
struct Type<std::map<Key, Mapped>> {
    static std::string name() { return "map<" + Type<Key>::name() + ", " + Type<Mapped>::name() + ">"; }

    static abreast_value to(const std::map<Key, Mapped>& map, Scratch& scratch) {
        std::vector<abreast_value> items;
        for (const auto& [key, mapped] : map) {
            items.push_back(Type<Key>::to(key, scratch));
            items.push_back(Type<Mapped>::to(mapped, scratch));
        }
        return abreast_map_of(scratch.emplace_back(std::move(items)).data(), 2 * map.size());
    }

    static std::map<Key, Mapped> from(const abreast_value& value) {
        std::map<Key, Mapped> map;
        const auto items = detail::items_of(value);
        for (size_t at = 0; at < items.size(); at += 2)
            map.emplace(Type<Key>::from(items[at]), Type<Mapped>::from(items[at + 1]));
        return map;
    }
};

// A parameter crosses as its type does, except for the two kinds that the callee may write.
template <class T>
struct Parameter : Type<std::remove_cvref_t<T>> {
    static_assert(!std::is_lvalue_reference_v<T> || std::is_const_v<std::remove_reference_t<T>>,
                  "a parameter that is written must be a struct's T& or a std::span<T>");
};

template <class T>
requires(!std::is_const_v<T>) struct Parameter<std::span<T>> : Type<std::span<T>> {
    static std::string name() { return Type<std::span<T>>::name() + "&"; }
};

template <Struct T>
requires(!std::is_const_v<T>) struct Parameter<T&> {
    static std::string name() { return Type<T>::name() + "&"; }
    static abreast_value to(T& value, Scratch&) { return abreast_writable_struct(struct_name<T>, &value, sizeof(T)); }
    static T& from(const abreast_value& value) { return *static_cast<T*>(value.as.span.data); }
};

// A span of writable elements is written however it is passed.
template <class T>
struct Parameter<const std::span<T>&> : Parameter<std::span<T>> {};

}  // namespace abreast

#endif  // ABREAST_VALUES_HPP
