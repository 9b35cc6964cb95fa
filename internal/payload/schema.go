package payload

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/reflect/protoreflect"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt/spelling"
)

// schemas is the protobuf types that the user has given.
type schemas struct {
	// types has all that the files declare or import, by their full names.
	types map[string]protoreflect.MessageDescriptor
	// outermost names those that the files themselves declare, outside any other.
	outermost []string
	byTopic   map[string]protoreflect.MessageDescriptor
	// usual, if set, is the type of the other topics' bodies, where they have nothing that it lacks.
	usual protoreflect.MessageDescriptor
}

// SetProto reads .proto files, and gives topics their types. Each of those is TOPIC=TYPE, or TYPE for any topic.
// They may be left out if the files declare only one.
func (d *Decoder) SetProto(files, topicTypes []string) error {
	s := &d.schemas
	s.types = map[string]protoreflect.MessageDescriptor{}
	s.byTopic = map[string]protoreflect.MessageDescriptor{}
	for _, path := range files {
		err := s.addFile(path, files)
		if err != nil {
			return err
		}
	}
	if len(topicTypes) == 0 && len(s.outermost) != 1 {
		return prose.Errorf("say which type a topic's bodies have, with --proto-type TOPIC=TYPE; the types are: %s", s.someNames())
	}
	if len(topicTypes) == 0 {
		topicTypes = s.outermost
	}
	for _, topicType := range topicTypes {
		err := s.assign(topicType)
		if err != nil {
			return err
		}
	}
	return nil
}

// addFile compiles a file by itself, as another may import it under another name.
func (s *schemas) addFile(path string, all []string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return prose.Errorf("%s", err) // unwrapped, so that it is not taken for a missing capture
	}
	imports := protocompile.SourceResolver{ImportPaths: importFolders(append([]string{path}, all...))}
	resolve := func(name string) (protocompile.SearchResult, error) {
		if name == path {
			return protocompile.SearchResult{Source: io.NopCloser(bytes.NewReader(source))}, nil
		}
		found, err := imports.FindFileByPath(name)
		if err != nil {
			return found, prose.Errorf("%s is not in the folder of any --proto file, or in one above it", name)
		}
		return found, nil
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(resolve))}
	compiled, err := compiler.Compile(context.Background(), path)
	if err != nil {
		return err
	}
	declared := compiled[0].Messages()
	for i := range declared.Len() {
		s.outermost = append(s.outermost, string(declared.Get(i).FullName()))
	}
	s.addTypesOf(compiled[0], map[string]bool{})
	return nil
}

// importFolders returns the folders of the files and all above them. An import is written from its project's root.
func importFolders(files []string) []string {
	var folders []string
	for _, path := range files {
		folder, _ := filepath.Abs(filepath.Dir(path)) // without a current folder the file was not read
		for !slices.Contains(folders, folder) {
			folders = append(folders, folder)
			folder = filepath.Dir(folder)
		}
	}
	return folders
}

func (s *schemas) addTypesOf(file protoreflect.FileDescriptor, visited map[string]bool) {
	if visited[file.Path()] {
		return
	}
	visited[file.Path()] = true
	for i := range file.Imports().Len() {
		s.addTypesOf(file.Imports().Get(i), visited)
	}
	s.addTypes(file.Messages())
}

func (s *schemas) addTypes(types protoreflect.MessageDescriptors) {
	for i := range types.Len() {
		s.types[string(types.Get(i).FullName())] = types.Get(i)
		s.addTypes(types.Get(i).Messages())
	}
}

func (s *schemas) assign(topicType string) error {
	topic, name, hasTopic := strings.Cut(topicType, "=")
	if !hasTopic {
		name = topicType
	}
	found, err := s.typeNamed(strings.TrimSpace(name))
	topic = strings.TrimSpace(topic)
	switch {
	case err != nil:
		return err
	case hasTopic && s.byTopic[topic] == nil:
		s.byTopic[topic] = found
	case hasTopic:
		return prose.Errorf("the topic %s is given two types", topic)
	case s.usual == nil:
		s.usual = found
	default:
		return prose.Errorf("only one type can be for any topic; give the others as TOPIC=TYPE")
	}
	return nil
}

// typeNamed takes a full name, or its end if only one type has that.
func (s *schemas) typeNamed(name string) (protoreflect.MessageDescriptor, error) {
	exact := s.types[strings.TrimPrefix(name, ".")]
	if exact != nil {
		return exact, nil
	}
	names := slices.Sorted(maps.Keys(s.types))
	ending := slices.DeleteFunc(slices.Clone(names), func(full string) bool { return !strings.HasSuffix(full, "."+name) })
	nearest := spelling.Nearest(name, names)
	switch {
	case len(ending) == 1:
		return s.types[ending[0]], nil
	case len(ending) > 1:
		return nil, prose.Errorf("several types are called %s; give one of: %s", name, strings.Join(ending, ", "))
	case nearest != "":
		return nil, prose.Errorf("no type is called %s; did you mean %s?", name, nearest)
	}
	return nil, prose.Errorf("no type is called %s; the types are: %s", name, s.someNames())
}

func (s *schemas) someNames() prose.Text {
	const enough = 12
	switch {
	case len(s.outermost) == 0:
		return prose.Textf("none")
	case len(s.outermost) > enough:
		return prose.Textf("%s", strings.Join(s.outermost[:enough], ", ")+", …")
	}
	return prose.Series(s.outermost...)
}

// typeOf returns the type of a message's topic, or nil. A retry, a dead letter and a message
// that waits in a system topic have the type of the topic that they were sent to.
func (s *schemas) typeOf(m *codec.Message) protoreflect.MessageDescriptor {
	if len(s.byTopic) == 0 {
		return nil
	}
	for _, topic := range [][]byte{m.Topic, m.Properties.Get("RETRY_TOPIC"), m.Properties.Get("DLQ_ORIGIN_TOPIC"), m.Properties.Get("REAL_TOPIC")} {
		_, withoutNamespace, _ := bytes.Cut(topic, []byte("%"))
		for _, name := range [][]byte{topic, withoutNamespace} {
			found := s.byTopic[string(name)]
			if found != nil && len(name) > 0 {
				return found
			}
		}
	}
	return nil
}

// decodeDeclared reads a body as the type that the user has named for it. It sets b.Type if that fits.
// If it was named for this very topic and does not fit, the error says so.
func (d *Decoder) decodeDeclared(b *Body, m *codec.Message) (misfit error) {
	if d == nil {
		return nil
	}
	declared := d.schemas.typeOf(m)
	isForTopic := declared != nil
	if !isForTopic && d.schemas.usual != nil && looksLikeProtobuf(b.plain) {
		declared = d.schemas.usual
	}
	if declared == nil {
		return nil
	}

	r := protobufReader{meter: meterFor(b.plain), refusesUnknown: !isForTopic}
	tree, err := r.read(b.plain, declared)
	fits := err == nil || errors.Is(err, codec.ErrLimit)
	switch {
	case fits:
		b.setProtobuf(tree, err)
		b.Type = string(declared.FullName())
	case isForTopic:
		return prose.Errorf("the body is no %s: %w", declared.FullName(), err)
	}
	return nil
}
