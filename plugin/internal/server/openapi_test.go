package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/cape-multipath/multipath/conf"
)

type node = map[string]any

var description = sync.OnceValue(func() (root node) {
	if err := yaml.Unmarshal(conf.OpenAPI, &root); err != nil {
		panic(err)
	}
	return root
})

// at follows keys and references. It returns nil where there is nothing.
func at(n node, keys ...string) node {
	for _, key := range keys {
		n, _ = n[key].(node)
		if ref, ok := n["$ref"].(string); ok {
			n = at(description(), strings.Split(ref, "/")[1:]...)
		}
	}
	return n
}

func assertAsDescribed(t *testing.T, r *http.Request, w *httptest.ResponseRecorder) {
	t.Helper()
	response := at(description(), "components", "responses", "Error")
	if responses := at(description(), "paths", strings.TrimSuffix(r.Pattern, "/{$}"), strings.ToLower(r.Method), "responses"); w.Code < 400 {
		response = at(responses, fmt.Sprint(w.Code))
		require.NotNil(t, response, "%s %s gave %d", r.Method, r.Pattern, w.Code)
	} else {
		assert.Contains(t, response["description"], fmt.Sprint(w.Code))
	}
	if response["content"] == nil {
		assert.Empty(t, w.Body.String())
		return
	}
	kind, _, _ := strings.Cut(w.Header().Get("Content-Type"), ";")
	schema := at(response, "content", kind, "schema")
	require.NotNil(t, schema, "%s %s gave %s", r.Method, r.Pattern, kind)
	if kind == "application/json" {
		var body any
		require.NoError(t, json.Unmarshal(w.Body.Bytes(), &body))
		assertFits(t, r.Pattern, schema, body)
	}
}

// assertFits is stricter than OpenAPI: a field that is not described is an error.
func assertFits(t *testing.T, where string, schema node, value any) {
	t.Helper()
	if allowed, ok := schema["enum"].([]any); ok {
		assert.Contains(t, allowed, value, where)
	}
	switch value := value.(type) {
	case string:
		assert.Equal(t, "string", schema["type"], where)
	case float64:
		assert.True(t, schema["type"] == "number" || schema["type"] == "integer" && value == float64(int64(value)), where)
	case []any:
		for _, item := range value {
			assertFits(t, where+"[]", at(schema, "items"), item)
		}
	case node:
		assert.Equal(t, "object", schema["type"], where)
		required, _ := schema["required"].([]any)
		for _, name := range required {
			assert.Contains(t, value, name, where)
		}
		for name, field := range value {
			if property := at(schema, "properties", name); property != nil {
				assertFits(t, where+"."+name, property, field)
			} else {
				assert.Equal(t, true, schema["additionalProperties"], "%s.%s is not described", where, name)
			}
		}
	default:
		assert.Fail(t, "not described", "%s is %v", where, value)
	}
}

func TestOpenAPIHasTheRoutes(t *testing.T) {
	var served, described []string
	for path, methods := range new(Server).routes() {
		for method := range methods {
			served = append(served, strings.ToLower(method)+" "+path)
		}
	}
	for path := range at(description(), "paths") {
		for method := range at(description(), "paths", path) {
			if method != "parameters" {
				described = append(described, method+" "+path)
			}
		}
	}
	assert.ElementsMatch(t, served, described)
	for _, ref := range regexp.MustCompile(`"#/(.*?)"`).FindAllSubmatch(conf.OpenAPI, -1) {
		assert.NotNil(t, at(description(), strings.Split(string(ref[1]), "/")...), "%s", ref[0])
	}
}
