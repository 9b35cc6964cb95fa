//prose:verbatim only developers run it
package main

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const (
	mavenCentral = "https://repo.maven.apache.org/maven2"
	group        = "org/apache/rocketmq"

	// RocketMQ's jars are below 1 MB, and no file that matters in them is above 100 kB.
	maxJarSize    = 32 << 20
	maxSourceSize = 1 << 20
)

// artifacts hold the codes and the headers. Those moved from the first to the second in 5.1.0.
var artifacts = []string{"rocketmq-common", "rocketmq-remoting"}

// repository is the URL of a Maven repository, or a folder that has the jars directly in it.
type repository string

func (r repository) isURL() bool { return strings.Contains(string(r), "://") }

func (r repository) latestRelease() (string, error) {
	if !r.isURL() {
		return "", errors.New("say which release's jars the folder has, with -release or ROCKETMQ_RELEASE")
	}
	data, err := r.download(path.Join(artifacts[0], "maven-metadata.xml"))
	if err != nil {
		return "", err
	}
	var metadata struct {
		Release string `xml:"versioning>release"`
	}
	err = xml.Unmarshal(data, &metadata)
	if err != nil || metadata.Release == "" {
		return "", fmt.Errorf("%s does not name the latest release; give one with -release or ROCKETMQ_RELEASE", r)
	}
	return metadata.Release, nil
}

// classes returns those of a release, by their names.
func (r repository) classes(release string) (map[string]*class, error) {
	classes := map[string]*class{}
	for _, artifact := range artifacts {
		name := artifact + "-" + release + "-sources.jar"
		var jar []byte
		var err error
		if r.isURL() {
			jar, err = r.download(path.Join(artifact, release, name))
		} else {
			jar, err = os.ReadFile(filepath.Join(string(r), name))
		}
		if err != nil {
			return nil, err
		}
		err = readJar(jar, classes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return classes, nil
}

func (r repository) download(file string) ([]byte, error) {
	url := strings.TrimSuffix(string(r), "/") + "/" + group + "/" + file
	client := http.Client{Timeout: time.Minute}
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxJarSize))
}

// readJar adds the outermost class of each Java file.
func readJar(jar []byte, classes map[string]*class) error {
	archive, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		if path.Ext(file.Name) != ".java" || file.UncompressedSize64 > maxSourceSize {
			continue
		}
		source, err := readEntry(file)
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		found := readClass(source)
		if found != nil {
			classes[found.name] = found
		}
	}
	return nil
}

func readEntry(file *zip.File) (string, error) {
	entry, err := file.Open()
	if err != nil {
		return "", err
	}
	defer entry.Close()
	source, err := io.ReadAll(entry) // package zip stops at the declared size
	return string(source), err
}
