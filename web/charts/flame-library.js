// d3-flame-graph, in a file of its own that only pages with a profile fetch. styles/views.css stands in for its styles.
export { default as flamegraph } from 'd3-flame-graph';
export { select } from 'd3-selection';
