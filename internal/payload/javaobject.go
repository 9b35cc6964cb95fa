package payload

import (
	"strings"

	"rmqsniff/codec"
)

// The keys of an object that are no fields of its class.
const (
	// ClassKey has the name of its class.
	ClassKey = "@class"
	// writtenKey has what the class wrote by its own code.
	writtenKey = "@written"
	// baseKey has the list or the value that the class extends.
	baseKey = "@value"
)

// objectValue gives an object of a well-known class as plain data, and any other as its fields.
func objectValue(class *javaClass, layers []layer) codec.Value {
	for i := len(layers) - 1; i >= 0; i-- {
		base, isKnown := knownValue(layers[:i+1])
		if !isKnown {
			continue
		}
		own := withoutLibrary(layers[i+1:])
		if len(own) == 0 {
			return base
		}
		object := plainObject(class, own)
		if base.Kind == codec.Object {
			object.Keys = append(object.Keys, base.Keys...)
			object.Items = append(object.Items, base.Items...)
		} else {
			addMember(&object, baseKey, base)
		}
		return object
	}
	return plainObject(class, layers)
}

// withoutLibrary leaves out what Java's own subclasses add to a collection, such as a LinkedHashMap's order, and the layers that are empty.
func withoutLibrary(layers []layer) []layer {
	var kept []layer
	for _, l := range layers {
		isEmpty := len(l.fields.Items) == 0 && len(l.all()) == 0
		if !isEmpty && !strings.HasPrefix(l.class.name, "java.") {
			kept = append(kept, l)
		}
	}
	return kept
}

// plainObject puts inherited fields beside an object's own. One that a subclass hides has "super." before its name.
func plainObject(class *javaClass, layers []layer) codec.Value {
	lastLayer := map[string]int{}
	for i := 1; i < len(layers); i++ {
		for _, key := range layers[i].fields.Keys {
			lastLayer[key.Text] = i
		}
	}

	object := codec.Value{Kind: codec.Object}
	addMember(&object, ClassKey, textValue(class.name))
	var written []codec.Value
	for i, l := range layers {
		for j, key := range l.fields.Keys {
			name := key.Text
			if lastLayer[name] > i {
				name = "super." + name
			}
			addMember(&object, name, l.fields.Items[j])
		}
		written = append(written, l.all()...)
	}
	if len(written) > 0 {
		addMember(&object, writtenKey, listValue(written))
	}
	return object
}

// knownValue returns the plain data of the last of the layers, if its class is well known and it is as that class writes it.
func knownValue(layers []layer) (codec.Value, bool) {
	l := &layers[len(layers)-1]
	field := soleFields[l.class.name]
	if field != "" {
		return l.field(field)
	}
	collection, isCollection := javaCollection(l)
	if isCollection {
		return collection, true
	}
	return javaScalar(l, &layers[0])
}

func (l *layer) field(name string) (codec.Value, bool) {
	found := l.fields.Entry(name)
	if found == nil {
		return codec.Value{}, false
	}
	return *found, true
}

// soleFields has the classes that only wrap one field, with its name.
var soleFields = map[string]string{
	"java.lang.Boolean":                            "value",
	"java.lang.Byte":                               "value",
	"java.lang.Character":                          "value",
	"java.lang.Short":                              "value",
	"java.lang.Integer":                            "value",
	"java.lang.Long":                               "value",
	"java.lang.Float":                              "value",
	"java.lang.Double":                             "value",
	"java.net.URI":                                 "string",
	"java.util.Currency":                           "currencyCode",
	"java.util.Arrays$ArrayList":                   "a",
	"java.util.EnumSet$SerializationProxy":         "elements",
	"java.util.Collections$UnmodifiableCollection": "c",
	"java.util.Collections$SynchronizedCollection": "c",
	"java.util.Collections$CheckedCollection":      "c",
	"java.util.Collections$UnmodifiableMap":        "m",
	"java.util.Collections$SynchronizedMap":        "m",
	"java.util.Collections$CheckedMap":             "m",
	"java.util.concurrent.CopyOnWriteArraySet":     "al",
	"java.util.concurrent.atomic.AtomicInteger":    "value",
	"java.util.concurrent.atomic.AtomicLong":       "value",
	"java.util.concurrent.atomic.AtomicReference":  "value",
	"com.alibaba.fastjson.JSONObject":              "map",
	"com.alibaba.fastjson.JSONArray":               "list",
}

func javaCollection(l *layer) (codec.Value, bool) {
	objects := l.objects
	switch strings.TrimPrefix(l.class.name, "java.util.") {
	case "ArrayList", "LinkedList", "ArrayDeque", "HashSet", "PriorityQueue", "concurrent.CopyOnWriteArrayList", "Collections$EmptyList", "Collections$EmptySet":
		return listValue(objects), true
	case "TreeSet": // its comparator comes first
		return listValue(objects[min(1, len(objects)):]), true
	case "concurrent.ConcurrentLinkedQueue", "concurrent.ConcurrentLinkedDeque", "concurrent.LinkedBlockingQueue", "concurrent.LinkedBlockingDeque":
		return listValue(withoutLast(objects, 1)), true // null ends it
	case "HashMap", "TreeMap", "Hashtable", "EnumMap", "IdentityHashMap", "Collections$EmptyMap":
		return mapValue(objects), true
	case "concurrent.ConcurrentHashMap":
		return mapValue(withoutLast(objects, 2)), true // two nulls end it
	case "concurrent.ConcurrentSkipListMap":
		return mapValue(withoutLast(objects, 1)), true
	case "Vector":
		elements := l.fields.Entry("elementData").List()
		count := min(max(l.fields.Entry("elementCount").Int(), 0), int64(len(elements)))
		return listValue(elements[:count]), true
	case "Collections$SingletonList", "Collections$SingletonSet":
		return listValue(l.fields.Items), true
	case "Collections$SingletonMap":
		return mapValue(l.fields.Items), true
	case "CollSer": // what List.of, Set.of and Map.of make
		const kindBits, ofMap = 0xff, 3
		if l.fields.Entry("tag").Int()&kindBits == ofMap {
			return mapValue(objects), true
		}
		return listValue(objects), true
	}
	return codec.Value{}, false
}

func withoutLast(items []codec.Value, count int) []codec.Value {
	return items[:max(len(items)-count, 0)]
}
