// The sortable, searchable tables. Only the rows that have been asked for are in the document.

const ROWS_AT_FIRST = 50;
const TABLE_EVENTS = [
    'instructions',
    'inclusive',
    'calls',
    'loads',
    'stores',
    'branches',
    'flops_sp',
    'flops_dp',
    'l1d_misses',
    'cycles_estimate',
];
const MINOR_LABELS = ['object', 'address', 'host', 'profile'];
const KEY_TITLES = {
    function: 'Functions',
    'function,object': 'Functions',
    mnemonic: 'Mnemonics',
    category: 'Categories',
    isa: 'Instruction sets',
    object: 'Objects',
};

// `sort` is a column's title, or null for the table's usual order.
const tableState = {table: summary.tables[0], search: '', sort: null, reversed: false};

// A column has a title, a cell for each row, and unless it is a mere picture, a value to sort by.
function labelColumns(table) {
    return table.titles.map((key, index) => ({
        title: key,
        isText: true,
        value: ([labels]) => labels[index],
        cell: ([labels, , path]) =>
            element(
                MINOR_LABELS.includes(key) && table.titles.length > 1
                    ? 'td.label.minor'
                    : 'td.label',
                {title: labels[index]},
                key === 'function' ? functionLink(labels[index], path) : labels[index],
            ),
    }));
}

function countColumn(title, event, side) {
    const value = ([, sides]) => countOf(sides[side], event);
    return {
        title,
        value,
        cell: row => element(value(row) ? 'td.number' : 'td.number.zero', formatCount(value(row))),
    };
}

function reportColumns(table, event) {
    const [first, ...others] = columnEvents(event, TABLE_EVENTS, table.hasCalls).map(each =>
        countColumn(eventLabel(each), each, 0),
    );
    const most = largest(table.rows.map(first.value));
    const share = {
        title: 'share',
        cell: row =>
            element(
                'td.share',
                bar(first.value(row) / most),
                element('span.number', formatShare(first.value(row), totalsOf(event)[0])),
            ),
    };
    return [Object.assign(first, {isUsual: true}), share, ...others];
}

function comparisonColumns(table, event) {
    const change = row => rowValues(row, event).reduce((old, now) => now - old);
    const size = row => Math.abs(change(row));
    const most = largest(table.rows.map(size));
    return [
        ...SIDE_NAMES.map((name, side) => countColumn(`${name} ${eventLabel(event)}`, event, side)),
        {
            title: 'change',
            isUsual: true,
            value: size,
            cell: row =>
                element(`td.number.${changeClass(change(row))}`, formatChange(change(row))),
        },
        {
            title: '',
            cell: row => element('td.share', bar(size(row) / most, changeClass(change(row)))),
        },
        {
            title: 'ratio',
            value: row => rowValues(row, event).reduce((old, now) => (old === now ? 1 : now / old)),
            cell: row => element('td.number', formatRatio(rowValues(row, event))),
        },
    ];
}

function matchingRows(column) {
    const words = tableState.search.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = ([labels]) => {
        const text = labels.join(' ').toLowerCase();
        return words.every(word => text.includes(word));
    };
    const direction = Boolean(column.isText) === tableState.reversed ? -1 : 1;
    return tableState.table.rows
        .filter(matches)
        .map(row => [column.value(row), row])
        .sort(([a], [b]) => direction * ((a > b) - (a < b)))
        .map(([, row]) => row);
}

function headCell(column, sorted, redraw) {
    const cell = element(column.isText ? 'th' : 'th.number');
    if (!column.value) return element('th.number', column.title);
    if (column === sorted)
        cell.ariaSort = Boolean(column.isText) === tableState.reversed ? 'descending' : 'ascending';
    const onclick = () => {
        tableState.reversed = column === sorted && !tableState.reversed;
        tableState.sort = column.title;
        redraw();
    };
    cell.append(element('button', {onclick}, column.title));
    return cell;
}

function drawRows(holder, limit = ROWS_AT_FIRST) {
    const {table, sort} = tableState;
    const counts = (isComparison ? comparisonColumns : reportColumns)(
        table,
        eventFor(table.hasCalls),
    );
    const columns = [...labelColumns(table), ...counts];
    const sorted =
        columns.find(column => column.title === sort) ?? counts.find(column => column.isUsual);
    const rows = matchingRows(sorted);
    const shown = rows.slice(0, limit);
    holder.replaceChildren(
        element(
            '.scroller',
            element(
                'table',
                element(
                    'thead',
                    element(
                        'tr',
                        columns.map(column => headCell(column, sorted, () => drawRows(holder))),
                    ),
                ),
                element(
                    'tbody',
                    shown.map(row =>
                        element(
                            'tr',
                            columns.map(column => column.cell(row)),
                        ),
                    ),
                ),
            ),
        ),
        element(
            'p.remark',
            `${formatCount(shown.length)} of ${formatCount(rows.length)} rows`,
            table.rowCount > table.rows.length &&
                `; --top left out ${formatCount(table.rowCount - table.rows.length)}`,
            shown.length < rows.length &&
                element('button.plain', {onclick: () => drawRows(holder, limit * 4)}, 'Show more'),
        ),
    );
}

function tablesCard() {
    const holder = element('.rows');
    const tabs = summary.tables.map((table, index) => {
        const keys = table.keys.join();
        const isAsked = index === 0 && summary.tables[1].keys[0] === 'function';
        const onclick = () => {
            Object.assign(tableState, {table, sort: null, reversed: false});
            draw();
        };
        return element(
            'button',
            {onclick},
            isAsked ? `By ${table.keys.join(', ')}` : KEY_TITLES[keys],
        );
    });
    const draw = () => {
        tabs.forEach(
            (tab, index) => (tab.ariaPressed = summary.tables[index] === tableState.table),
        );
        drawRows(holder);
    };
    const search = element('input', {
        type: 'search',
        placeholder: 'Search',
        ariaLabel: 'Search',
        value: tableState.search,
    });
    search.oninput = () => {
        tableState.search = search.value;
        drawRows(holder);
    };
    draw();
    return element(
        'section.card.tables',
        element('.toolbar', element('.tabs', tabs), search),
        holder,
    );
}

// A short table as it stands. `columns` is [title, function of an item]; the first is text.
function plainTable(columns, items) {
    return element(
        '.scroller',
        element(
            'table',
            element(
                'thead',
                element(
                    'tr',
                    columns.map(([title], index) => element(index ? 'th.number' : 'th', title)),
                ),
            ),
            element(
                'tbody',
                items.map(item =>
                    element(
                        'tr',
                        columns.map(([, cell], index) =>
                            element(index ? 'td.number' : 'td.label', cell(item)),
                        ),
                    ),
                ),
            ),
        ),
    );
}
