// The next site can appear between the two halves of a double click on a result.
// The second half must not record that site too.

document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest(".st-key-card button")) event.stopPropagation();
  },
  { capture: true },
);
