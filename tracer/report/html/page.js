// Puts the page together: the overview, or the function that the address names.

function chooseEvent(event) {
    chosenEvent = event;
    Object.assign(tableState, {sort: null, reversed: false});
    render();
}

// A tile for each event that occurs, with `counts` for each side. A click chooses the event.
function totalTiles(counts, isOfFunction) {
    const tile = (type, event) => {
        const values = counts.map(each => countOf(each, event));
        const isWanted =
            event === chosenEvent ||
            event === INSTRUCTIONS ||
            shownEvents.includes(event) ||
            (type.standard && sum(values) > 0 && (isOfFunction || !type.ofCalls));
        const change = values.at(-1) - values[0];
        return (
            isWanted &&
            element(
                'button.tile',
                {ariaPressed: event === chosenEvent, onclick: () => chooseEvent(event)},
                element('span.what', eventLabel(event)),
                element('span.figure', formatCount(values.at(-1))),
                isComparison && element('span.what', `from ${formatCount(values[0])}`),
                isComparison &&
                    element(`span.trend.${changeClass(change)}`, formatRelative(values)),
                !isComparison &&
                    isOfFunction &&
                    element('span.what', `${formatShare(values[0], totalsOf(event)[0])} of all`),
            )
        );
    };
    return element('.tiles', summary.events.map(tile));
}

function regionsCard() {
    const regions = [...summary.regions].sort(
        (a, b) => largest(b.instructions) - largest(a.instructions),
    );
    const bothSides = member =>
        SIDE_NAMES.map((name, side) => [
            `${name} ${member}`.trim(),
            region => formatCount(region[member][side]),
        ]);
    const perCall = ({calls: [calls], instructions: [instructions]}) =>
        calls
            ? (instructions % calls ? '~' : '') + formatCount(Math.round(instructions / calls))
            : '–';
    const spread = member => [
        member,
        region =>
            region.spread
                ? (member === 'median' && !region.spread.exact ? '~' : '') +
                  formatCount(region.spread[member])
                : '–',
    ];
    const columns = [
        [
            'region',
            region => [
                region.name,
                region.ranNested && element('span.remark', ' ran inside another region'),
            ],
        ],
        ...bothSides('calls'),
        ...bothSides('instructions'),
        isComparison
            ? ['change', region => formatRelative(region.instructions)]
            : ['per call', perCall],
        ...(regions.some(region => region.spread) ? ['min', 'median', 'max'].map(spread) : []),
        ...(regions.some(region => region.abandoned)
            ? [['ended by a jump or an exception', region => formatCount(region.abandoned)]]
            : []),
    ];
    return (
        regions.length > 0 &&
        element('section.card', element('.calls', plainTable(columns, regions)))
    );
}

function explanationCard() {
    const [main, ...details] = summary.explanation ?? [];
    return (
        main &&
        element(
            'section.card.explanation',
            element('p.main', capitalised(main)),
            details.length > 0 &&
                element(
                    'ul',
                    details.map(sentence => element('li', capitalised(sentence))),
                ),
            summary.verdicts.map(({sentence, exceeded}) =>
                element(`p.verdict.${exceeded ? 'more' : 'fewer'}`, capitalised(sentence)),
            ),
        )
    );
}

function overview() {
    return [
        explanationCard(),
        summary.notes.map(note => element('p.note', capitalised(note))),
        totalTiles(
            summary.sides.map(side => side.totals),
            false,
        ),
        regionsCard(),
        mixCharts(),
        flameCard(),
        tablesCard(),
    ];
}

function pageHeader() {
    const run = ({subject, ending, scope, cpu}, side) =>
        element(
            '.run',
            element(
                'h1',
                {title: subject},
                isComparison && element(`span.badge.${SIDE_NAMES[side]}`, SIDE_NAMES[side]),
                subject,
            ),
            element(
                'p.remark',
                {title: cpu},
                [
                    capitalised(ending),
                    scope,
                    summary.selection && `Showing only ${summary.selection}`,
                    !isComparison && cpu,
                ]
                    .filter(Boolean)
                    .join(' · '),
            ),
        );
    const options = [...summary.events.keys()]
        .filter(event => occurs(event) || event === chosenEvent)
        .map(event =>
            element('option', {value: event, selected: event === chosenEvent}, eventLabel(event)),
        );
    return element(
        'header',
        element('a.brand', {href: '#'}, 'optally'),
        element('.runs', summary.sides.map(run)),
        element(
            'select',
            {ariaLabel: 'Event', onchange: change => chooseEvent(Number(change.target.value))},
            options,
        ),
    );
}

const root = document.body.appendChild(element('.page'));
const chosenFunction = () => new URLSearchParams(location.hash.slice(1));

function render() {
    const place = chosenFunction();
    root.replaceChildren(
        pageHeader(),
        element(
            'main',
            place.has('function')
                ? functionView(place.get('function'), place.get('object'))
                : overview(),
            summary.model && element('p.remark', `* ${capitalised(summary.model)}`),
        ),
    );
    showHottestLines();
}

let overviewScroll = 0;
history.scrollRestoration = 'manual';
addEventListener('hashchange', () => {
    if (root.querySelector('.tables')) overviewScroll = scrollY;
    render();
    scroll(0, chosenFunction().has('function') ? 0 : overviewScroll);
});
render();
