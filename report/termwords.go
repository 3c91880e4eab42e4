package report

import (
	"slices"

	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/internal/lists"
)

// A wordList has the words that speak most for a class.
type wordList struct {
	Class string
	Words []string
}

const ofWords = " Pieces of words count too, and are not shown."

// withEveryWord gives a text's effect all its words. The strongest of all would leave many classes with none of their own.
func (f Fit) withEveryWord(e effect.Effect) effect.Effect {
	first := 0
	for _, field := range f.Model.Encoding().Fields {
		if field.Name == e.Columns[0] && field.Vocabulary != nil {
			words := field.Vocabulary.Words
			e.Axes = []effect.Axis{{Name: e.Name, Labels: words}}
			e.Values = lists.Map(f.Model.Additive().Lines.Coef, func(coef []float64) []float64 { return coef[first:][:len(words)] })
		}
		first += field.Len()
	}
	return e
}

// words draws the strongest words in each direction.
func (t term) words() figure {
	const eachWay = 12
	switch {
	case t.Axes[0].Len() == 0:
		return figure{Caption: "Only pieces of words count."}
	case t.byClass():
		return t.wordsByClass()
	}
	lowering := t.strongest(0, -1, eachWay)
	slices.Reverse(lowering)
	bars := t.bars(append(t.strongest(0, 1, eachWay), lowering...))
	bars.Head = [3]string{"Word", "", "Coefficient"}
	caption := "The words that raise the prediction most, and those that lower it most."
	if t.classes != nil {
		caption = "The strongest words for " + name(t.classes[1]) + ", and below them those for " + name(t.classes[0]) + "."
	}
	return figure{Caption: caption + ofWords, Forest: bars}
}

func (t term) wordsByClass() figure {
	const mostClasses, each = 100, 6
	var shown figure
	outputs := greatest(len(t.Values), mostClasses, func(output int) float64 { return slices.Max(t.Values[output]) })
	for _, output := range outputs {
		words := lists.Map(t.strongest(output, 1, each), func(place int) string { return name(t.Axes[0].Label(place)) })
		shown.Words = append(shown.Words, wordList{name(t.classes[output]), words})
	}
	shown.Caption = "The words that speak most for each class, the strongest first." + t.ofClasses(len(outputs)) + ofWords
	return shown
}

// strongest returns the words that move an output furthest in one direction, the strongest first.
func (t term) strongest(output int, sign float64, most int) []int {
	strength := func(place int) float64 { return sign * t.Values[output][place] }
	places := lists.Filter(lists.UpTo(t.Axes[0].Len()), func(place int) bool { return strength(place) > 0 })
	return descending(places, strength)[:min(len(places), most)]
}
