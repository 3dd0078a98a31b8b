package cape_test

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/internal/capedouble"
	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape/capetest"
)

func TestTrialsWeakenNothingAndHaveNoNetwork(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		r := f.runner(cape.Options{Campaign: "multi-path,file=node=timeout=function dist_extract%\n"})
		ours := []string{"dll", "dll_64", "mp-about", "mp-policy", "mp-trial"}
		for _, test := range []struct {
			trial runner.Trial
			more  []string
		}{
			{trial(1), nil},
			{trial(2, gate), []string{"minproc"}},
			{trial(3, policy.Rule{Family: "delay", Op: policy.Time, Value: "1"}), []string{"minproc", "force-sleepskip"}},
		} {
			trace := f.run(r, test.trial)
			task, options := f.last()
			assert.ElementsMatch(f, slices.Concat(ours, test.more), slices.Collect(maps.Keys(options)))
			assert.NotRegexp(f, "multi-path|file=|node=|timeout=|function|dist_extract|name=|%|\n", task.Options+task.Custom)
			assert.Equal(f, []any{"none", -1, 60}, []any{task.Route, task.Priority, task.Timeout})
			assert.True(f, cape.IsTrial(&capeclient.Task{Options: task.Options}))
			assert.Equal(f, []any{task.ID, "win10", "none"}, []any{trace.Task.ID, trace.Task.Machine, trace.Task.Route})
			assert.Empty(f, trace.Task.Signatures)
			assert.Empty(f, trace.Warnings)
		}
		_, options := f.last()
		assert.Equal(f, "0", options["force-sleepskip"])
		assert.False(f, cape.IsTrial(&capeclient.Task{Options: "multi-path=1,arguments=mp-trial=1"}))
	})
}

func TestParentReachesEveryTrial(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		clock := time.Date(2019, 3, 4, 5, 6, 7, 0, time.UTC)
		parent := f.parent(capedouble.Task{
			Package: "dll", Tags: []string{"x86", "win10", "x64"}, Route: "internet", TLP: "amber", Priority: -3, Clock: clock,
			EnforceTimeout: true, Custom: "name=other.exe",
			Options: "function=Run, arguments=a b ,multi-path=1,multi-path,multi-path-runs=9,name=x.exe,node=w1,main_task_id=4,route=internet," +
				"minproc=1,mp-policy=00,free=yes,dll=old.dll,human=1,force-sleepskip=1\nunseen=1",
		})
		r := f.runner(cape.Options{Parent: parent, Route: "inetsim", Extra: " exclude-apis=NtQuerySystemTime, human=2,"})
		for number := 1; number <= 2; number++ {
			trace := f.run(r, trial(number))
			task, options := f.last()
			for _, name := range []string{"mp-about", "mp-policy", "mp-trial"} {
				delete(options, name)
			}
			want := map[string]string{
				"function": "Run", "arguments": "a b", "force-sleepskip": "1", "human": "2", "exclude-apis": "NtQuerySystemTime",
				"dll": "multipath32.dll", "dll_64": "multipath64.dll",
			}
			if number == 2 {
				want["minproc"] = "1"
			}
			assert.Equal(f, want, options)
			assert.Equal(f, []any{"dll", []string{"win10", "x64", "x86"}, "inetsim", "amber", -4, clock, true, script.Name},
				[]any{task.Package, task.Tags, task.Route, task.TLP, task.Priority, task.Clock, task.EnforceTimeout, task.Name})
			assert.Contains(f, task.Custom, "of task 1")
			assert.Contains(f, trace.Warnings, "trials run without the task's option free=yes")
		}
	})
}

func TestRefusedCampaigns(t *testing.T) {
	for want, options := range map[string]cape.Options{
		"TLP:RED":               {Parent: &capeclient.Task{TLP: "Red"}},
		"cannot be kept":        {Parent: &capeclient.Task{Visibility: "friends"}},
		"only a file":           {Parent: &capeclient.Task{Category: "url"}},
		"can hold no comma":     {Extra: "arguments=a,b"},
		"line break":            {Extra: "a=1\nb=2"},
		"is multipath's to set": {Extra: "dll=other.dll"},
		`"multi-path" is`:       {Extra: "multi-path=1"},
	} {
		_, err := cape.New(nil, script, options)
		assert.ErrorContains(t, err, want)
	}
	for name, data := range map[string]string{"empty.doc": "", "cut": "MZ", "text.exe": "hello", "notes.txt": "hello", "arm": "\x7fELF"} {
		_, err := cape.New(nil, runner.Sample{Name: name, Data: []byte(data)}, cape.Options{})
		assert.ErrorContains(t, err, "is no program", name)
	}
	_, err := cape.New(nil, runner.Sample{Name: "letter.doc", Data: []byte("CAPE has a package for it")}, cape.Options{})
	assert.NoError(t, err)
}

func TestTrialsAreNoMoreVisibleThanTheParent(t *testing.T) {
	for _, test := range []struct {
		parent capedouble.Task
		want   []string
	}{
		{capedouble.Task{Visibility: "public"}, []string{"public", "public"}},
		{capedouble.Task{Visibility: "private", TenantID: 1}, []string{"private", "private"}},
		{capedouble.Task{Visibility: "tenant", TenantID: 2}, []string{"private", "private"}},
		// Only the first trial shows that we are in the parent's tenant.
		{capedouble.Task{Visibility: "tenant", TenantID: 1}, []string{"private", "tenant"}},
	} {
		with(t, capedouble.Config{Tenant: 1, Admin: true}, func(f *fixture) {
			r := f.runner(cape.Options{Parent: f.parent(test.parent)})
			for i, want := range test.want {
				f.run(r, trial(i+1))
				task, _ := f.last()
				assert.Equal(f, want, task.Visibility)
			}
		})
	}
}

func TestExposedTrialEndsTheCampaign(t *testing.T) {
	for want, expose := range map[string]func(*capedouble.Task){
		`the visibility "public"`: func(task *capedouble.Task) { task.Visibility = "public" },
		`the TLP ""`:              func(task *capedouble.Task) { task.TLP = "" },
	} {
		with(t, capedouble.Config{Tenant: 1, Admin: true}, func(f *fixture) {
			r := f.runner(cape.Options{Parent: f.parent(capedouble.Task{Visibility: "private", TLP: "amber"})})
			f.Inject("/create/", 1, func(w http.ResponseWriter, r *http.Request, cape http.Handler) {
				cape.ServeHTTP(w, r)
				f.Update(2, expose)
			})
			err := f.fail(r, trial(1))
			require.ErrorContains(f, err, want)
			require.NotErrorIs(f, err, runner.ErrRunLost)
			assert.Len(f, f.Tasks(), 1)
		})
	}
}

func TestAwkwardValuesReachTheGuestUnchanged(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		const value = " a,b=100% Zoë "
		sent := trial(2,
			policy.Rule{Family: catalog.Arguments, Op: policy.Retarget, Value: value},
			policy.Rule{Family: catalog.FileName, Op: policy.Retarget, Value: "readme,é.bat"},
			gate)
		f.run(f.runner(cape.Options{}), sent)
		task, _ := f.last()
		got, err := capetest.Unpack(task)
		require.NoError(f, err)
		assert.Equal(f, sent, got.Trial)
		assert.Equal(f, []string{value, "readme,é.bat", script.Name}, []string{got.Launch.Arguments, got.Launch.Name, task.Name})
		assert.Contains(f, got.Rules, `C:\a.cfg exists`)
		assert.ElementsMatch(f, []string{value, "readme,é.bat", `C:\a.cfg`}, got.Forged)

		require.Error(f, f.fail(f.runner(cape.Options{}), trial(3, policy.Rule{Family: catalog.Arguments, Op: policy.Retarget, Value: "a\nb"})))
		assert.Len(f, f.Submitted(), 1)
	})
}

func TestJunkNameIsGivenBackInTheGuest(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		for name, upload := range map[string]string{"README.bat": "sample.bat", "payload.yml": "sample"} {
			r, err := cape.New(f.client, runner.Sample{Name: name, Data: script.Data}, cape.Options{})
			require.NoError(f, err)
			f.run(r, trial(1))
			task, _ := f.last()
			got, err := capetest.Unpack(task)
			require.NoError(f, err)
			assert.Equal(f, []string{upload, name}, []string{task.Name, got.Launch.Name})
		}
	})
}

func TestLinuxSampleGetsOurPackage(t *testing.T) {
	with(t, capedouble.Config{Linux: true}, func(f *fixture) {
		sample := runner.Sample{Name: "sample", Data: []byte("#!/bin/sh\n")}
		parent := f.parent(capedouble.Task{Platform: "linux", Package: "bash", Options: "arguments=-v"})
		r, err := cape.New(f.client, sample, cape.Options{Parent: parent})
		require.NoError(f, err)
		f.run(r, trial(1))
		task, options := f.last()
		assert.Equal(f, []string{"linux", "multipath", "-v", ""}, []string{task.Platform, task.Package, options["arguments"], options["dll"]})

		_, err = cape.New(f.client, sample, cape.Options{Extra: "arguments=100%"})
		assert.ErrorContains(f, err, "Linux guest fails")
	})
}
