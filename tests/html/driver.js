// Added to a page by html.bats: uses it as a reader would, and leaves only the outcome in it.
'use strict';

const problems = [];
window.hacked = () => problems.push('text from the program ran as a script');
addEventListener('error', event => problems.push(event.message));

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const squeezed = node =>
    (node.children.length && !node.matches('th')
        ? [...node.children].map(squeezed).join(' ')
        : node.textContent
    )
        .replace(/\s+/g, ' ')
        .trim();
const texts = (selector, within) => all(selector, within).map(squeezed);
const column = number => texts(`.tables td:nth-child(${number})`);
const titled = title => all('h2').find(node => node.textContent === title).nextElementSibling;

function expect(actual, expected) {
    if (JSON.stringify(actual) !== JSON.stringify(expected))
        problems.push(`expected ${JSON.stringify(expected)}, found ${JSON.stringify(actual)}`);
}

function expectAmong(list, pattern) {
    if (!list.some(text => pattern.test(text)))
        problems.push(`expected ${pattern} among ${JSON.stringify(list)}`);
}

function press(selector, text) {
    all(selector)
        .find(node => node.textContent.startsWith(text))
        .click();
}

function follow(text) {
    return new Promise(resolve => {
        addEventListener('hashchange', () => setTimeout(resolve), {once: true});
        press('a', text);
    });
}

function search(text) {
    const input = document.querySelector('input[type=search]');
    input.value = text;
    input.dispatchEvent(new Event('input'));
}

function drive(scenario) {
    addEventListener('load', async () => {
        await scenario().catch(error => problems.push(error.stack));
        expect(all('img').length, 0);
        document.documentElement.textContent = `outcome: ${problems.join('\n') || 'as expected'}`;
    });
}
