package main

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var madeUpSources = map[string]string{
	"RequestCode": `public class RequestCode {
		public static final int SEND = 10; // public static final int NO = 11;
		/* a { */ public static final short FROB = 12;
		public static final int RENAMED = 13;
	}`,
	"SysCode":      `public class SysCode { public static final int SUCCESS = 0; }`,
	"ResponseCode": `public class ResponseCode extends SysCode { public static final int LOST = -5; public static final int OTHER = 7; }`,
	"LanguageCode": `public enum LanguageCode { JAVA((byte) 0), ZIG((byte) 1); private byte code; }`,
	"MQVersion":    `public class MQVersion { public enum Version { V5_0_0, V6_0_0_BETA1_SNAPSHOT, HIGHER_VERSION } }`,
	"RpcHeader":    `public abstract class RpcHeader implements CommandCustomHeader { protected String bname; }`,
	"FrobRequestHeader": `@RocketMQAction(value = RequestCode.FROB, action = {Action.GET, Action.PUB})
	public class FrobRequestHeader extends RpcHeader {
		private static final long serialVersionUID = 1L;
		@CFNotNull @RocketMQResource(ResourceType.TOPIC) private String topic = "a; int b";
		public Long getZ() { int local = 1; return z; }
		static class Inner { int hidden; }
		private Long z;
	}`,
	"FrobResponseHeader": `public class FrobResponseHeader implements CommandCustomHeader { private boolean done; }`,
	"SendHeader":         `public class SendHeader extends RpcHeader { Long queueId; }`,
	"Unrelated":          `public class Unrelated extends Unrelated { int count; }`,
}

const requestsHeading = "code name other_name family first_release last_release direction request_header response_header\n"

var tablesBefore = map[string]string{
	"requests.tsv": requestsHeading +
		"10 SEND - send 4.0.0 current client>broker SendHeader -\n" +
		"13 OLD - - 4.0.0 current unused - -\n" +
		"14 GONE - - 4.0.0 current unused - -\n" +
		"15 LATER - - 6.10.0 current unused - -\n",
	"responses.tsv": "code name first_release last_release\n0 SUCCESS 4.0.0 current\n7 FIRST 4.0.0 5.0.0\n",
	"languages.tsv": "code name\n0 JAVA\n",
	"versions.tsv":  "version release\n0 5.0.0\n1 HIGHER_VERSION\n",
	"headers.tsv":   "class wire_name long_name type\nSendHeader queueId queueId int32\nSendHeader bname brokerName string\n",
}

var tablesAfter = map[string]string{
	"requests.tsv": requestsHeading +
		"10 SEND - send 4.0.0 current client>broker SendHeader -\n" +
		"12 FROB - - 6.2.0 current unverified FrobRequestHeader FrobResponseHeader\n" +
		"13 OLD - - 4.0.0 current unused - -\n" +
		"14 GONE - - 4.0.0 current unused - -\n" +
		"15 LATER - - 6.10.0 current unused - -\n",
	"responses.tsv": "code name first_release last_release\n-5 LOST 6.2.0 current\n0 SUCCESS 4.0.0 current\n7 FIRST 4.0.0 5.0.0\n7 OTHER 6.2.0 current\n",
	"languages.tsv": "code name\n0 JAVA\n1 ZIG\n",
	"versions.tsv":  "version release\n0 5.0.0\n1 6.0.0-BETA1-SNAPSHOT\n2 HIGHER_VERSION\n",
	"headers.tsv": "class wire_name long_name type\n" +
		"FrobRequestHeader topic topic string\nFrobRequestHeader z z int64\nFrobRequestHeader bname brokerName string\n" +
		"FrobResponseHeader done done bool\nSendHeader queueId queueId int32\nSendHeader bname brokerName string\n",
}

func jarOf(sources map[string]string) []byte {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for name, source := range sources {
		entry, _ := archive.Create("org/" + name + ".java") // nothing fails in memory
		io.WriteString(entry, source)
	}
	archive.Close()
	return jar.Bytes()
}

// folderWith has the tables as they were before, and the jars of release 6.2.0.
func folderWith(t *testing.T, jar []byte) string {
	files := map[string][]byte{"rocketmq-remoting-6.2.0-sources.jar": jar, "rocketmq-common-6.2.0-sources.jar": jarOf(nil)}
	for name, text := range tablesBefore {
		files[name] = []byte(strings.ReplaceAll(text, " ", "\t"))
	}
	folder := t.TempDir()
	for name, data := range files {
		err := os.WriteFile(filepath.Join(folder, name), data, 0o644)
		if err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func expectTables(t *testing.T, folder string, tables map[string]string) {
	t.Helper()
	for name, want := range tables {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if got := strings.ReplaceAll(string(data), "\t", " "); got != want {
			t.Errorf("%s (%v) is\n%swant\n%s", name, err, got, want)
		}
	}
}

func TestWhatIsNewIsAddedOnceAndTheRestIsKept(t *testing.T) {
	folder := folderWith(t, jarOf(madeUpSources))
	var first, second strings.Builder
	for _, out := range []io.Writer{&first, &second} {
		err := run(repository(folder), "6.2.0", folder, out)
		if err != nil {
			t.Fatal(err)
		}
		expectTables(t, folder, tablesAfter)
	}
	for _, want := range []string{
		"12 FROB: give its family",
		"13 OLD: 6.2.0 calls it RENAMED",
		"14 GONE: 6.2.0 does not have it",
		"-5 LOST: check its first release",
		"7 OTHER: the code is also FIRST",
		"FrobRequestHeader z: give its long name",
		"SendHeader queueId: its type in 6.2.0 is Long",
		"rows added: 10; left for a person: 7",
	} {
		if !strings.Contains(first.String(), want) {
			t.Errorf("%q is not in\n%s", want, &first)
		}
	}
	if !strings.Contains(second.String(), "rows added: 0;") {
		t.Errorf("the second run says\n%s", &second)
	}
}

func TestJarsThatCannotBeUsedChangeNothing(t *testing.T) {
	withoutVersions := maps.Clone(madeUpSources)
	delete(withoutVersions, "MQVersion")
	for _, test := range []struct {
		jar           []byte
		release, want string
	}{
		{jar: jarOf(withoutVersions), release: "6.2.0", want: "no MQVersion"},
		{jar: []byte("<html>"), release: "6.2.0", want: "not a valid zip file"},
		{jar: jarOf(madeUpSources), release: "6.3.0", want: "6.3.0-sources.jar"},
		{jar: jarOf(madeUpSources), want: "say which release"},
	} {
		folder := folderWith(t, test.jar)
		err := run(repository(folder), test.release, folder, io.Discard)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
		expectTables(t, folder, tablesBefore)
	}
}

func FuzzReadClass(f *testing.F) {
	for _, source := range madeUpSources {
		f.Add(source)
	}
	f.Add(string(jarOf(madeUpSources)))
	f.Fuzz(func(t *testing.T, source string) {
		_ = readJar([]byte(source), map[string]*class{})
		c := readClass(source)
		if c == nil {
			return
		}
		names := c.name + c.requestCode
		for _, f := range c.fields {
			names += f.name
		}
		for _, value := range append(c.constants, c.enum...) {
			names += value.name
		}
		if strings.ContainsAny(names, "\t\r\n") {
			t.Errorf("%q would break a table", names)
		}
	})
}
