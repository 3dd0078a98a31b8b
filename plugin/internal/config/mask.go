package config

import (
	"strings"

	"github.com/sirupsen/logrus"
)

// mask keeps secrets out of the log. We never log one ourselves, but an error
// can quote a debug page of CAPE's, which repeats the request's headers.
type mask struct{ *strings.Replacer }

// shortestSecret spares the log from a token such as "e", which would eat it.
const shortestSecret = 6

func newMask(secrets ...string) mask {
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[token]")
		}
	}
	return mask{strings.NewReplacer(pairs...)}
}

func (mask) Levels() []logrus.Level { return logrus.AllLevels }

func (m mask) Fire(entry *logrus.Entry) error {
	entry.Message = m.Replace(entry.Message)
	for name, value := range entry.Data {
		switch value := value.(type) {
		case string:
			entry.Data[name] = m.Replace(value)
		case error:
			entry.Data[name] = m.Replace(value.Error())
		}
	}
	return nil
}
