package diagnosis

import (
	"strconv"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/present/accounts"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
)

func appendJSON(dst []byte, f *doctor.Finding) []byte {
	dst = append(dst, '{')
	dst = appendText(dst, "rule", f.Rule)
	dst = appendText(dst, "severity", f.Severity.String())

	dst = append(textfmt.AppendKey(dst, "subject"), accounts.SubjectCell(f.Subject).Literal...)

	dst = appendText(dst, "summary", f.Summary)
	dst = appendText(dst, "advice", f.AdviceText())
	dst = strconv.AppendInt(textfmt.AppendKey(dst, "count"), f.Count, 10)
	dst = appendText(dst, "first", string(timefmt.AppendRFC3339(nil, f.First)))
	dst = appendText(dst, "last", string(timefmt.AppendRFC3339(nil, f.Last)))

	dst = append(textfmt.AppendKey(dst, "evidence"), '[')
	for _, frame := range f.Evidence {
		dst = strconv.AppendInt(textfmt.AppendComma(dst), frame, 10)
	}
	dst = append(dst, ']')

	dst = appendText(dst, "filter", f.Filter)
	dst = appendText(dst, "key", f.Key)
	if len(f.Common) > 0 {
		dst = append(textfmt.AppendKey(dst, "common"), accounts.CommonCell(f.Common).Literal...)
	}
	dst = appendText(dst, "before", f.Before.Summary)
	if len(f.Effects) > 0 {
		dst = append(textfmt.AppendKey(dst, "effects"), '[')
		for i := range f.Effects {
			dst = appendJSON(textfmt.AppendComma(dst), &f.Effects[i])
		}
		dst = append(dst, ']')
	}
	return append(dst, '}')
}

// appendText leaves an empty value out.
func appendText(dst []byte, key, value string) []byte {
	if value == "" {
		return dst
	}
	return textfmt.AppendJSON(textfmt.AppendKey(dst, key), value)
}
