package campaign_test

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/internal/decision"
	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/operators"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
)

func exploreNative(t *testing.T, program toy) *campaign.Result {
	return explore(t, configFor(native(program), 1))
}

func summaries(result *campaign.Result) []string {
	lines := []string{}
	for _, f := range result.Findings {
		if line := f.Summary; f.Confirmed && f.Minimal {
			lines = append(lines, line)
		} else {
			lines = append(lines, line+" (unproven)")
		}
	}
	return lines
}

func words(conditions []campaign.Condition) (all []string) {
	for _, condition := range conditions {
		all = append(all, condition.Words)
	}
	return all
}

var analysts = strings.Fields("ann bob cuckoo dave analyst eve fred gina hal ida joe kim lab malware")

func TestFindingsStateConditions(t *testing.T) {
	for name, c := range map[string]struct {
		program toy
		want    []string
	}{
		"a threshold": {func(m *machine) {
			if m.cpus().atLeast(6) {
				m.write("out")
			}
		}, []string{"writes out only when the number of processors is at least 6"}},
		"a range": {func(m *machine) {
			if cpus := m.cpus(); cpus.atLeast(10) && !cpus.atLeast(13) {
				m.write("out")
			}
		}, []string{"writes out only when the number of processors is at least 10 and is below 13"}},
		"a blacklist": {func(m *machine) {
			if user := m.user(); !slices.ContainsFunc(analysts, user.is) {
				m.write("out")
			}
		}, []string{`writes out only when the user name is none of these 14 ("` + strings.Join(analysts, `", "`) + `")`}},
		"a whitelist": {func(m *machine) {
			if user := m.user(); slices.ContainsFunc(analysts[5:10], user.is) {
				m.write("out")
			}
		}, []string{`writes out only when the user name is one of these 5 ("eve", "fred", "gina", "hal", "ida")`}},
		"either of two facts": {func(m *machine) {
			if m.exists(`C:\a`) ||
				m.cpus().atLeast(4) {
				m.write("out")
			}
		}, []string{`writes out only when the number of processors is at least 4 or C:\a exists`}},
		"either of two, and a third": {func(m *machine) {
			if (m.exists(`C:\a`) ||
				m.cpus().atLeast(4)) && m.keyboard().equals(0x407) {
				m.write("out")
			}
		}, []string{`writes out only when the keyboard is German and C:\a exists, or when the number of processors is at least 4 and the keyboard is German`}},
		"either of two answers, and two more facts": {func(m *machine) {
			if keyboard := m.keyboard(); (keyboard.equals(0x407) ||
				keyboard.equals(0x40c)) && m.cpus().atLeast(4) && m.exists(`C:\a`) {
				m.write("out")
			}
		}, []string{`writes out only when the number of processors is at least 4, C:\a exists and the keyboard is German, ` +
			`or when the keyboard is French, the number of processors is at least 4 and C:\a exists`}},
		"independent gates": {func(m *machine) {
			if m.exists(`C:\a`) {
				m.write("one")
			}
			if m.keyboard().equals(0x407) {
				m.write("two")
			}
		}, []string{`writes one only when C:\a exists`, "writes two only when the keyboard is German"}},
		"what it does on detecting something": {func(m *machine) {
			if m.running("python.exe") {
				m.write("decoy")
			}
		}, []string{"no longer writes decoy when the list of processes lacks python.exe"}},
		"a fact and its copy": {func(m *machine) {
			if m.text("computer", "", "PC").is("FIN-07") && m.mirror("COMPUTERNAME", "computer", "PC").is("FIN-07") {
				m.write("out")
			}
		}, []string{`writes out only when the computer name is "FIN-07"`}},
		"the copy alone": {func(m *machine) {
			if m.mirror("COMPUTERNAME", "computer", "PC").is("FIN-07") {
				m.write("out")
			}
		}, []string{`writes out only when the computer name is "FIN-07"`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := exploreNative(t, c.program)
			require.ElementsMatch(t, c.want, summaries(result), diary(result))
			assert.LessOrEqual(t, result.Runs, 20, diary(result))
			for _, condition := range result.Findings[0].Conditions {
				assert.NotEmpty(t, condition.Query)
				assert.NotEmpty(t, condition.Branch)
			}
		})
	}
}

// mirror reads a variable that a rule on the family sets too.
func (m *machine) mirror(variable, family, truth string) value {
	v := m.text("variable", variable, truth)
	for i, rule := range m.Policy.Rules {
		if rule.Family == family {
			m.apply(i)
			v.string, m.Queries[v.query].Forced = string(rule.Value), &policy.Answer{Found: true, Value: rule.Value}
		}
	}
	return v
}

func TestAStartAndAnEndThatLookLikeTheWhole(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		name := m.text("computer", "", "PC")
		// As stepping reads a compare of a slice: the whole answer, until it is seen to be longer.
		has := func(op decision.Op, piece string) decision.Test {
			if len(name.string) <= len(piece) {
				op = decision.Equals
			}
			return decision.Test{Op: op, Value: policy.Value(piece)}
		}
		if m.decide(name.query, has(decision.StartsWith, "POS"), strings.HasPrefix(name.string, "POS")) &&
			m.decide(name.query, has(decision.EndsWith, "-TX"), strings.HasSuffix(name.string, "-TX")) {
			m.write("out")
		}
	})
	assert.Equal(t, []string{`writes out only when the computer name ends with "-TX" and starts with "POS"`}, summaries(result), diary(result))
}

func TestARangeThatOneBranchTestsIsEntered(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		cpus := m.cpus()
		if from, past := cpus.atLeast(10), cpus.atLeast(13); from && !past {
			m.write("out")
		}
	})
	assert.Equal(t, []string{"writes out only when the number of processors is at least 10 and is below 13"}, summaries(result), diary(result))
}

func TestAWholeAnswerThatLooksLikeAStart(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		// The test of the length goes unseen, so the compare reads as one of the start.
		if user := m.user(); m.decide(user.query, decision.Test{Op: decision.StartsWith, Value: "alice"}, user.string == "alice") {
			m.write("out")
		}
	})
	assert.Len(t, summaries(result), 1, diary(result))
}

func TestASideThatAnEarlierTestRulesOutIsNoGate(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		if cpus := m.cpus(); cpus.atLeast(8) &&
			cpus.atLeast(4) {
			m.write("out")
		}
	})
	assert.Equal(t, []string{"writes out only when the number of processors is at least 8"}, summaries(result), diary(result))
	assert.Empty(t, result.Unopened, diary(result))
}

func TestALoopThatShowsOneMoreCharacterEachTimeLeavesNoGate(t *testing.T) {
	const wanted = "SRV4"
	result := exploreNative(t, func(m *machine) {
		name, n := m.text("computer", "", "PC"), 1
		for n < len(wanted) && strings.HasPrefix(name.string, wanted[:n]) {
			n++
		}
		if m.decide(name.query, decision.Test{Op: decision.StartsWith, Value: policy.Value(wanted[:n])}, strings.HasPrefix(name.string, wanted)) {
			m.write("out")
		}
	})
	assert.Equal(t, []string{`writes out only when the computer name starts with "SRV4"`}, summaries(result), diary(result))
	assert.Empty(t, result.Unopened, diary(result))
}

func TestTheSameFileInAFallbackFolderIsNoFinding(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		folder := `C:\Programs`
		if m.has("key", `HKLM\Software\Folders`, true) {
			folder = `D:\Apps`
		}
		m.exists(folder + `\tool.ini`)
		m.write(folder + `\tool.ini`)
	})
	assert.Empty(t, result.Findings, diary(result))
}

func TestAValueThatWasGuessedIsOnlyAnExample(t *testing.T) {
	result := explore(t, configFor(toy(func(m *machine) {
		if m.cpus().atLeast(4) {
			m.write("out")
		}
	}), 1))
	require.Len(t, result.Findings, 1, diary(result))
	assert.Regexp(t, `processors is \d+, for example$`, result.Findings[0].Summary)
	assert.Empty(t, result.Findings[0].Conditions[0].Branch)
	assert.Contains(t, result.Certainty, "none of the sample's decisions could be seen")
}

func TestAnAlternativeKeepsTheRulesWhoseTestsWereNotSeen(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		licensed := m.ask("file", `C:\a`, policy.Answer{}).Found
		if !licensed {
			return
		}
		if user := m.user(); slices.ContainsFunc([]string{"eve", "ida"}, user.is) {
			m.write("out")
		}
	})
	require.Len(t, result.Findings, 1, diary(result))
	assert.Regexp(t, `a exists.*"ida", or when .*a exists.*"eve"`, result.Findings[0].Summary, diary(result))
}

func TestEachTestOfACheckerIsAFindingOfItsOwn(t *testing.T) {
	var want []string
	for i := range 48 {
		if name := fmt.Sprintf("%c%c", 'a'+i/26, 'a'+i%26); i%4 == 0 {
			want = append(want, fmt.Sprintf(`no longer writes found-%s when C:\%s does not exist`, name, name))
		} else {
			want = append(want, fmt.Sprintf(`writes found-%s only when C:\%s exists`, name, name))
		}
	}
	result := exploreNative(t, func(m *machine) {
		for i := range 48 {
			if name := fmt.Sprintf("%c%c", 'a'+i/26, 'a'+i%26); m.has("file", `C:\`+name, i%4 == 0) {
				m.write("found-" + name)
			}
		}
	})
	assert.ElementsMatch(t, want, summaries(result), diary(result))
	assert.Equal(t, "nothing was left to try", result.Stopped)
}

func TestVaccines(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		tidy := m.exists(`C:\irrelevant`)
		stop := m.has("mutex", "Once", false)
		if tidy {
			m.block(1)
		}
		if !stop && m.keyboard().equals(0x407) {
			for _, name := range analysts[5:] {
				if m.running(name + ".exe") {
					return
				}
			}
			m.write("out")
		}
	})
	require.Equal(t, []string{"writes out only when the keyboard is German"}, summaries(result), diary(result))
	want := []string{"the mutex Once exists"}
	for _, name := range analysts[5:] {
		want = append(want, "the list of processes includes "+name+".exe")
	}
	assert.Equal(t, want, words(result.Findings[0].Vaccines), diary(result))
}

func TestAHashedNameIsAnUnopenedGate(t *testing.T) {
	program := native(func(m *machine) {
		if m.user().hashesLike("mvogel") {
			m.write("behind")
		}
	})
	result := explore(t, configFor(program, 1))
	assert.Empty(t, result.Findings)
	assert.Equal(t, feedback.Inconclusive, result.Verdict)
	require.Len(t, result.Unopened, 1, diary(result))
	gate := result.Unopened[0]
	assert.Equal(t, fmt.Sprintf("a value made from it equals %#x", crc32.ChecksumIEEE([]byte("mvogel"))), gate.Test)
	require.Len(t, gate.Behind, 1, diary(result))
	assert.Equal(t, "behind", gate.Behind[0].Target)
	assert.Contains(t, result.Reason, string(gate.Branch))
	assert.NotContains(t, result.Reason, "may need")

	config := configFor(program, 1)
	config.Mutator = operators.New(operators.Sources{Dictionary: append(slices.Clone(analysts), "mvogel")})
	result = explore(t, config)
	require.Len(t, result.Findings, 1, diary(result))
	assert.Contains(t, result.Findings[0].Summary, `the user name is "mvogel"`)
	assert.Empty(t, result.Unopened)
}

func TestTheSameCodeWithAnotherTargetIsADependence(t *testing.T) {
	for way, wrap := range map[string]func(toy) toy{"with decisions": native, "blind": func(program toy) toy { return program }} {
		t.Run(way, func(t *testing.T) {
			result := explore(t, configFor(wrap(func(m *machine) {
				spelt := []byte(fmt.Sprintf("%08d", crc32.ChecksumIEEE([]byte(m.text("computer", "", "PC").string))%1e8))
				for i := range spelt {
					spelt[i] += 'g' - '0'
				}
				m.write(`C:\logs\` + string(spelt) + ".log")
				m.write(`C:\fixed`)
			}), 1))
			assert.Empty(t, result.Findings, diary(result))
			assert.Equal(t, []feedback.Indicator{{Kind: "file", Value: `C:\fixed`}}, result.Baseline.Indicators)
			require.Len(t, result.Dependences, 1, diary(result))
			assert.Equal(t, "computer", result.Dependences[0].Family)
		})
	}
}

func TestTheSameCodeBehindAnotherSideIsAFinding(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		name := "decoys"
		if m.cpus().atLeast(4) {
			name = "stolen"
		}
		m.write(name)
	})
	assert.Contains(t, summaries(result), "writes stolen only when the number of processors is at least 4", diary(result))
}

func TestAnOperandIsNoGate(t *testing.T) {
	result := explore(t, configFor(toy(func(m *machine) {
		if operand := m.text(catalog.Arguments, "", "").string; operand != "" {
			m.write(operand)
		}
	}), 1))
	assert.Empty(t, result.Findings, diary(result))
}

func TestAResultSaysWhatHeldTheSampleBack(t *testing.T) {
	for want, program := range map[string]toy{
		"it is a service": func(m *machine) {
			m.Actions = []feedback.Action{{API: "StartServiceCtrlDispatcherW", Effect: catalog.Other}}
		},
		"a DLL that it imports":        func(m *machine) { m.ExitCode = 0xc0000135 },
		"when its time was up, after ": func(m *machine) { m.user(); m.TimedOut = true },
	} {
		result := exploreNative(t, program)
		assert.Contains(t, result.Reason, want)
		assert.Regexp(t, "^Not sure", result.Certainty)
		assert.NotContains(t, result.Reason, "may need")
	}
}

func TestMissingConfigurationNeedNotBeEvasion(t *testing.T) {
	assert.Contains(t, exploreNative(t, oneGate).Reason, "own configuration")
	assert.NotContains(t, exploreNative(t, twoGates).Reason, "own configuration")
}

func TestACampaignEndsWithItsAnswer(t *testing.T) {
	followed := func(program toy) toy {
		return native(func(m *machine) {
			program(m)
			for i := range m.Queries {
				m.Queries[i].Followed = m.Step
			}
		})
	}
	result := explore(t, configFor(followed(twoGates), 1))
	assert.LessOrEqual(t, result.Runs, 14, diary(result))
	assert.Regexp(t, "^Sure.* 2 decisions", result.Certainty)
	first := result.Findings[0].FirstRun
	assert.Equal(t, "prove", result.Trials[first].Source, "proof comes before more search\n%s", diary(result))

	result = explore(t, configFor(followed(func(m *machine) { m.user(); m.cpus(); m.write("always") }), 1))
	assert.LessOrEqual(t, result.Runs, 8, diary(result))
	assert.Regexp(t, "^Sure", result.Certainty)
}

func TestSteppingGoesOffForASampleThatMinds(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		if m.block(1); !m.Step {
			oneGate(m)
		}
	})
	assert.Equal(t, oneFinding, outline(result), diary(result))
	assert.Contains(t, fmt.Sprint(result.Notes), "single-stepped")
	assert.NotContains(t, fmt.Sprint(result.Notes), "under traps")
}

func TestACrowdHidesNoGate(t *testing.T) {
	for way, wrap := range map[string]func(toy) toy{"with decisions": native, "blind": func(program toy) toy { return program }} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			result := explore(t, configFor(wrap(func(m *machine) {
				for i := range 3001 {
					path := fmt.Sprintf(`C:\App\part%d.dat`, i)
					if i == 2000 {
						path = `C:\a`
					}
					if found := m.file(path); i == 2000 && found() {
						m.write("out")
					}
				}
			}), 1))
			assert.Equal(t, oneFinding, outline(result), diary(result))
			assert.Less(t, len(result.Baseline.Queries), 1000)
		})
	}
}

// No site has a crowd here, so every query is kept, and none stands out.
func TestGuessesReachOneSiteAmongAThousand(t *testing.T) {
	t.Parallel()
	result := explore(t, configFor(toy(func(m *machine) {
		for i := range 1000 {
			path := fmt.Sprintf(`C:\%d`, i)
			if i == 600 {
				path = `C:\a`
			}
			found := m.file(path)
			m.Queries[len(m.Queries)-1].Site = policy.Site(fmt.Sprintf("sample+0x%x", i))
			if i == 600 && found() {
				m.write("out")
			}
		}
	}), 1))
	assert.Equal(t, oneFinding, outline(result), diary(result))
}

// Runs under way are neither stalled nor fruitless, so jobs change no outcome.
func TestJobsFindWhatOneDoes(t *testing.T) {
	for _, p := range gatePuzzles {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				config := configFor(slow(native(p.program)), 1)
				config.Jobs = 4
				result := explore(t, config)
				assert.ElementsMatch(t, p.want, outline(result), diary(result))
			})
		})
	}
}

func TestASourceCanBeLeftOut(t *testing.T) {
	config := configFor(native(twoGates), 1)
	config.Without = []string{"solve"}
	for _, trial := range explore(t, config).Trials {
		assert.NotContains(t, []string{"", "solve"}, trial.Source)
	}
	config.Without = []string{"baseline"}
	_, err := campaign.Run(t.Context(), config)
	assert.ErrorContains(t, err, `unknown source "baseline"`)
}

// scorer acts if two of its signs are there.
func scorer(signs ...string) toy {
	return func(m *machine) {
		score := 0
		for _, sign := range signs {
			if m.exists(sign) {
				score++
			}
		}
		if score >= 2 {
			m.write("out")
		}
	}
}

func TestEachWayToAScoreIsNamedOrNoneIsCalledTheOnlyOne(t *testing.T) {
	result := exploreNative(t, scorer(`C:\a`, `C:\b`, `C:\c`))
	require.Len(t, result.Findings, 1, diary(result))
	assert.Len(t, result.Findings[0].Alternatives, 2, diary(result))
	assert.Contains(t, result.Findings[0].Summary, "only when")

	result = exploreNative(t, scorer(`C:\a`, `C:\b`, `C:\c`, `C:\d`, `C:\e`, `C:\f`))
	require.Len(t, result.Findings, 1, diary(result))
	assert.NotEmpty(t, result.Findings[0].Alternatives, diary(result))
	assert.NotContains(t, result.Findings[0].Summary, "only", diary(result))
}

func TestTheFileThatAConditionSpeaksOfIsNoVaccine(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		if m.stillExists(`C:\release`) && m.text("contents", `C:\release`, "desktop").is("router") {
			m.write("out")
		}
	})
	require.Len(t, result.Findings, 1, diary(result))
	assert.Empty(t, result.Findings[0].Vaccines, diary(result))
}

func TestAWayThatAVaccineCutOffIsTriedAgain(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		name := m.text("computer", "", "DESKTOP")
		starts := func(prefix string) (int, decision.Test, bool) {
			return name.query, decision.Test{Op: decision.StartsWith, Value: policy.Value(prefix)}, strings.HasPrefix(name.string, prefix)
		}
		if (m.decide(starts("POS")) ||
			m.decide(starts("REG")) ||
			m.decide(starts("LANE"))) && !m.exists(`C:\stop`) {
			m.write("out")
		}
	})
	require.Len(t, result.Findings, 1, diary(result))
	assert.Len(t, result.Findings[0].Alternatives, 2, diary(result))
}

func TestAChoiceOfTwoFilesIsAFindingAndNoDependence(t *testing.T) {
	result := exploreNative(t, func(m *machine) {
		name := `C:\decoy`
		if m.cpus().atLeast(4) {
			name = `C:\payload`
		}
		m.write(name)
		m.do(catalog.FileChange, name)
	})
	assert.Contains(t, summaries(result), `writes C:\payload only when the number of processors is at least 4`, diary(result))
	assert.Empty(t, result.Dependences, diary(result))
}
