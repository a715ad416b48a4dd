(* The steps from which the proof about a link is made, and the program that checks them. *)

From Coq Require Import Reals List Lra Lia Bool EnvRing.
From Coquelicot Require Import Hierarchy Derive.
From Chainproof Require Import LinkFormulas LinkFractions LinkIntervals LinkAlgebra.
From Chainproof Require Import LinkGaps LinkTails LinkWindows.
Import ListNotations.
Open Scope R_scope.
Open Scope lazy_bool_scope.

(* Each step may use those before it. The first four name atoms and relate them. Each of the others
   shows that e has one strict sign throughout a span. *)
Inductive step :=
(* exp u is an atom. *)
| Exponential (u : formula)
(* ln b is an atom, for a b that is known to be positive. *)
| Logarithm (b : formula)
(* The q-th root of the polynomial b is an atom. *)
| Root (b : formula) (q : positive)
(* The exponential of a sum of whole multiples is a product of powers. *)
| Product (multiples : list (Z * formula))
(* e is the same as a formula whose sign follows from those of its parts. *)
| Evident (s : span) (e form : formula)
(* Up to the edge, e moves away from 0 as y falls. *)
| FromEdge (edge : Z) (e : formula)
(* Up to the edge, e is monotone, and it tends to 0 as y falls. *)
| FromLimit (edge : Z) (e : formula)
(* The sign that e has up to the edge lasts up to 0, by bisection. *)
| UpToZero (edge : Z) (e : formula)
(* e(y) and e(-y) have the same sign up to 0. *)
| BothHalves (e : formula)
(* (y - a)^2 is positive away from the gaps, of which a is one. *)
| Distance (gaps : list formula) (a : formula)
(* The sign that e has in both tails lasts between them, but for the gaps, by bisection. *)
| AcrossGaps (gaps : list formula) (edge : Z) (e : formula) (chain : quotients)
(* F(y + b) - F(y + a) is strictly log-concave, as is F' = p, whose derivative is p'. *)
| Window (F p p' a b : formula).

Definition Plain (s : span) (e : formula) := Evident s e e.

Definition root (b : formula) (q : positive) := Div (Ln b) (Number (Zpos q)).

Definition atoms_of (steps : list step) : list formula :=
  flat_map (fun s => match s with
    | Exponential u => [Exp u]
    | Logarithm b => [Ln b]
    | Root b q => [Exp (root b q)]
    | _ => []
    end) steps.

Fixpoint position (e : formula) (l : list formula) : option nat :=
  match l with
  | [] => None
  | a :: rest => if formula_eq_dec e a then Some O else do i <- position e rest; Some (S i)
  end.

Lemma position_correct e l : forall i, position e l = Some i -> nth i l Y = e.
Proof. induction l; simpl; intros i H; succeeded; auto. Qed.

Section Checker.
Variables (bits : positive) (others : list formula).

Definition atom_values (y : R) (i : positive) : R :=
  value (nth (pred (Pos.to_nat i)) (Y :: Pi :: others) Y) y.

Definition index (e : formula) : option positive :=
  do i <- position e (Y :: Pi :: others); Some (Pos.of_succ_nat i).

Lemma index_correct e i y : index e = Some i -> atom_values y i = value e y.
Proof.
  unfold index, atom_values. intros H. succeeded.
  now erewrite SuccNat2Pos.pred_id, position_correct.
Qed.

Definition sound (known : knowledge) : Prop := forall y, true_at known y (atom_values y).

(** * Signs *)

Definition range_of (s : span) : I.type :=
  match s with
  | Except _ => I.whole
  | UpTo edge => I.lower_extent (point bits (Number edge))
  end.

Lemma inside_range s y : within s y -> inside (range_of s) y.
Proof.
  destruct s; [intros _; apply I.whole_correct|].
  apply I.lower_extent_correct, (inside_point bits (Number edge)).
Qed.

Section Known.
Variable known : knowledge.
Hypothesis truth : sound known.

Definition directly (s : span) (e : formula) : option bool :=
  match sign_on bits (range_of s) e with None => looked_up known s e | found => found end.

Definition from_parts (s : span) (sign start : formula -> option bool) (e : formula)
  : option bool :=
  match e with
  | Add a b => do t <- sign b; if has_sign t (start a) then Some t else None
  | Mul a b => do t <- sign a; do u <- sign b; Some (eqb t u)
  | Opp a => do t <- sign a; Some (negb t)
  | Inv a => sign a
  | Pow a n => do t <- sign a; Some (t ||| Nat.even (N.to_nat n))
  | Exp _ => Some true
  | Ln a => do _ <- fraction_of known s e; looked_up known s (Sub a (Number 1))
  | _ => None
  end.

(* The start of a sum is not looked up, which would take time as the square of its length. *)
Fixpoint part_sign (s : span) (is_start : bool) (e : formula) {struct e} : option bool :=
  if is_constant e then directly s e else
  match from_parts s (part_sign s false) (part_sign s true) e with
  | None => if (match e with Add _ _ => is_start | _ => false end) then None else directly s e
  | found => found
  end.

Definition evident (s : span) := part_sign s false.

Lemma negative_power v n : v < 0 -> signed (Nat.even n) (v ^ n).
Proof.
  intros H. induction n; [simpl; lra|].
  rewrite Nat.even_succ, <- Nat.negb_even. destruct (Nat.even n); simpl in *; nra.
Qed.

Lemma directly_correct s e sign y :
  directly s e = Some sign -> within s y -> signed sign (value e y).
Proof.
  unfold directly. intros H Hy. succeeded.
  - eauto using sign_on_correct, inside_range.
  - eapply looked_up_correct; eauto.
Qed.

Lemma evident_correct s y e :
  within s y -> forall sign, evident s e = Some sign -> signed sign (value e y).
Proof.
  intros Hy. unfold evident. generalize false. induction e; intros start sign; cbn [part_sign];
    (destruct (is_constant _); [intros; eapply directly_correct; eassumption|]);
    (destruct from_parts eqn:E;
      [intros [= ->] | destruct start; try easy; intros; eapply directly_correct; eassumption]);
    cbn [from_parts value] in *; try discriminate.
  - destruct (part_sign s false e2) as [t|] eqn:B; [destruct has_sign eqn:A|]; succeeded.
    apply has_sign_correct, IHe1 in A. apply IHe2 in B. destruct sign; simpl in *; lra.
  - destruct (part_sign s false e1) as [t|] eqn:A, (part_sign s false e2) as [u|] eqn:B; succeeded.
    apply IHe1 in A. apply IHe2 in B. destruct t, u; simpl in *; nra.
  - destruct part_sign as [t|] eqn:A; succeeded. apply IHe in A. destruct t; simpl in *; lra.
  - apply IHe in E. destruct sign; [now apply Rinv_0_lt_compat | now apply Rinv_lt_0_compat].
  - destruct part_sign as [[|]|] eqn:A; succeeded; apply IHe in A.
    + now apply pow_lt.
    + now apply negative_power.
  - succeeded. apply exp_pos.
  - destruct fraction_of eqn:F; [|discriminate].
    apply (fraction_of_regular _ _ _ (truth y) _ Hy) in F as [_ F].
    apply (looked_up_correct _ _ _ (truth y) _ Hy) in E.
    destruct sign; simpl in *; rewrite <- ln_1; apply ln_increasing; lra.
Qed.

(** * What each step adds *)

Definition with_exponential (l p : fraction) := {|
  sample := sample known;
  relations := relations known;
  exponentials := exponentials known ++ [(mark known l, mark known p)];
  positives := positives known |}.

Definition with_relation (r : relation) := {|
  sample := sample known;
  relations := r :: relations known;
  exponentials := exponentials known;
  positives := positives known |}.

Definition with_sign (s : span) (e : formula) (sign : bool) : option knowledge :=
  do r <- fraction_of known s e;
  Some {| sample := sample known;
          relations := relations known;
          exponentials := exponentials known;
          positives := (s, mark known (if sign then r else frac_opp r)) :: positives known |}.

Lemma with_exponential_sound l p :
  (forall y, exists v, represents (atom_values y) l v /\ represents (atom_values y) p (exp v)) ->
  sound (with_exponential l p).
Proof.
  intros H y. destruct (truth y). split; trivial.
  intros l' p' [old | [[= <- <-] | []]]%in_app_or; auto.
Qed.

Lemma with_sign_sound s e sign more :
  with_sign s e sign = Some more -> (forall y, within s y -> signed sign (value e y)) -> sound more.
Proof.
  unfold with_sign. destruct fraction_of as [r|] eqn:E; intros [= <-] H y.
  destruct (truth y). split; trivial. intros s' r' [[= <- <-] | old] Hy; eauto.
  apply (fraction_of_correct _ _ _ (truth y) _ Hy) in E. apply H in Hy. destruct sign; simpl in Hy.
  - eauto.
  - exists (- value e y). split; [now apply represents_opp | lra].
Qed.

(* The fraction for a formula that has a value at every y. *)
Let total := fraction_of known Everywhere.

Lemma total_correct y e r : total e = Some r -> represents (atom_values y) r (value e y).
Proof. apply (fraction_of_correct _ _ _ (truth y)), everywhere. Qed.

Lemma total_regular y e r : total e = Some r -> regular e y.
Proof. apply (fraction_of_regular _ _ _ (truth y)), everywhere. Qed.

Definition exponential (u : formula) : option knowledge :=
  do i <- index (Exp u); do r <- total u; Some (with_exponential r (atom i)).

Lemma exponential_sound u more : exponential u = Some more -> sound more.
Proof.
  unfold exponential. intros H. succeeded. apply with_exponential_sound. intros y.
  exists (value u y). split; [eapply total_correct; eauto|].
  change (exp _) with (value (Exp u) y). erewrite <- index_correct by eassumption.
  apply represents_atom.
Qed.

Definition logarithm (b : formula) : option knowledge :=
  do i <- index (Ln b); do r <- total b;
  if has_sign true (evident Everywhere b) then Some (with_exponential (atom i) r) else None.

Lemma logarithm_sound b more : logarithm b = Some more -> sound more.
Proof.
  unfold logarithm. intros H. succeeded. apply with_exponential_sound. intros y.
  exists (value (Ln b) y). split.
  - erewrite <- index_correct by eassumption. apply represents_atom.
  - simpl. rewrite exp_ln; [eapply total_correct; eauto|].
    now apply (evident_correct Everywhere y b (everywhere y) true), has_sign_correct.
Qed.

Definition root_relation (b : formula) (q : positive) : option knowledge :=
  do i <- index (Exp (root b q)); do _ <- total (Ln b);
  match total b with
  | Some {| top := p; bottom := [] |} => Some (with_relation (atom_power i q, p))
  | _ => None
  end.

Lemma root_relation_sound b q more : root_relation b q = Some more -> sound more.
Proof.
  unfold root_relation. destruct index as [i|] eqn:A, (total (Ln b)) eqn:B,
    (total b) as [[p []]|] eqn:C; intros [= <-] y.
  apply (total_regular y) in B as [_ B].
  apply (total_correct y) in C.
  destruct (truth y). split; trivial. apply relation_holds; trivial.
  rewrite (index_correct _ _ _ A), <- Rpower_pow by apply exp_pos. unfold Rpower. simpl.
  rewrite ln_exp, INR_IZR_INZ, positive_nat_Z.
  replace (_ * _) with (ln (value b y)) by (field; now apply not_0_IZR). now rewrite exp_ln.
Qed.

Fixpoint product (multiples : list (Z * formula)) : option (fraction * fraction) :=
  match multiples with
  | [] => Some (number 0, number 1)
  | (n, u) :: rest =>
      do (l, p) <- product rest; do r <- total u; do s <- known_exp known r;
      let (r, s) := if Z.ltb n 0 then (frac_opp r, frac_inv s) else (r, s) in
      Some (frac_add (frac_mul (number (Z.of_N (Z.abs_N n))) r) l,
            frac_mul (frac_pow s (Z.abs_N n)) p)
  end.

Lemma product_correct y multiples : forall l p, product multiples = Some (l, p) ->
  exists v, represents (atom_values y) l v /\ represents (atom_values y) p (exp v).
Proof.
  induction multiples as [|[n u] rest IH]; cbn [product]; intros l p.
  - intros [= <- <-]. exists 0. rewrite exp_0. split; apply represents_number.
  - destruct (product rest) as [[l' p']|]; [destruct (IH _ _ eq_refl) as (v & A & B) | easy].
    destruct total as [r|] eqn:C; [apply (total_correct y) in C | easy].
    destruct known_exp as [s|] eqn:D; [|easy].
    apply (known_exp_correct _ _ _ (truth y)) with (2 := C) in D.
    assert (exists w, let (r, s) := if Z.ltb n 0 then (frac_opp r, frac_inv s) else (r, s) in
      represents (atom_values y) r w /\ represents (atom_values y) s (exp w)) as [w E].
    { destruct (Z.ltb n 0); [exists (- value u y); rewrite exp_Ropp | exists (value u y)];
        auto using represents_opp, represents_inv, Rgt_not_eq, exp_pos.
      split; [now apply represents_opp | apply represents_inv, Rgt_not_eq, exp_pos; trivial]. }
    destruct (if Z.ltb n 0 then _ else _) as [r' s'], E. intros [= <- <-].
    exists (IZR (Z.of_N (Z.abs_N n)) * w + v). split.
    + auto using represents_add, represents_mul, represents_number.
    + rewrite exp_plus, <- N_nat_Z, <- INR_IZR_INZ, <- (ln_exp w).
      fold (Rpower (exp w) (INR (N.to_nat (Z.abs_N n)))). rewrite Rpower_pow by apply exp_pos.
      auto using represents_mul, represents_pow.
Qed.

Definition sign_of_step (s : step) : option (span * formula * bool) :=
  match s with
  | Evident s e form =>
      do sign <- evident s form;
      if formula_eq_dec e form then Some (s, form, sign)
      else if same known s e form then Some (s, e, sign) else None
  | FromEdge edge e =>
      do _ <- total e; do sign <- looked_up known (UpTo edge) (slope e);
      if has_sign (negb sign) (sign_on bits (point bits (Number edge)) e)
      then Some (UpTo edge, e, negb sign) else None
  | FromLimit edge e =>
      do _ <- total e; do sign <- looked_up known (UpTo edge) (slope e);
      do l <- limit bits e;
      if same known Everywhere l (Number 0) then Some (UpTo edge, e, sign) else None
  | UpToZero edge e =>
      do sign <- looked_up known (UpTo edge) e;
      if keeps_sign bits sign e (between bits (Number edge) (Number 0))
      then Some (UpTo 0, e, sign) else None
  | BothHalves e =>
      do sign <- looked_up known (UpTo 0) e;
      if has_sign sign (looked_up known (UpTo 0) (mirrored e))
      then Some (Everywhere, e, sign) else None
  | Distance gaps a =>
      if in_dec formula_eq_dec a gaps then
        if is_constant a then Some (Except gaps, Pow (Sub Y a) 2, true) else None
      else None
  | AcrossGaps gaps edge e chain =>
      do _ <- fraction_of known (Except gaps) e; do sign <- evident (UpTo edge) e;
      let middle := between bits (Number edge) (Opp (Number edge)) in
      if has_sign sign (evident (UpTo edge) (mirrored e))
         &&& throughout bits known gaps e chain (all_signed sign) middle
      then Some (Except gaps, e, sign) else None
  | Window F p p' a b =>
      let positive e := has_sign true (looked_up known Everywhere e) in
      do _ <- total F; do _ <- total p; do _ <- total p';
      if same known Everywhere p (slope F) &&& same known Everywhere p' (slope p)
         &&& positive p &&& positive (bend p p' (slope p'))
         &&& is_constant a &&& is_constant b &&& is_below bits (point bits a) (point bits b)
      then Some (Everywhere, bend (across a b F) (across a b p) (across a b p'), true) else None
  | _ => None
  end.

Lemma smooth e r :
  total e = Some r -> forall y, is_derive (value e) y (value (slope e) y).
Proof. intros H y. eapply slope_correct, total_regular; eauto. Qed.

Lemma found_sign s e sign :
  looked_up known s e = Some sign -> forall y, within s y -> signed sign (value e y).
Proof. intros H y Hy. now apply (looked_up_correct _ _ _ (truth y) _ Hy). Qed.

Lemma sign_of_step_correct step s e sign y :
  sign_of_step step = Some (s, e, sign) -> within s y -> signed sign (value e y).
Proof.
  destruct step; cbn [sign_of_step]; intros H Hy; succeeded.
  - eauto using evident_correct.
  - erewrite (same_correct _ _ _ (truth y) _ Hy) by eassumption. eauto using evident_correct.
  - apply (sign_from_edge _ (value (slope e)) (IZR edge)); eauto using smooth.
    + now apply (found_sign (UpTo edge)).
    + eapply sign_on_correct, (inside_point bits (Number edge)). eauto using has_sign_correct.
  - apply (sign_from_limit _ (value (slope e)) (IZR edge)); eauto using smooth.
    + now apply (found_sign (UpTo edge)).
    + change 0 with (value (Number 0) 0).
      erewrite <- (same_correct _ _ _ (truth 0) _ (everywhere 0)) by eassumption.
      eapply limit_correct; eauto using total_regular, same_regular, everywhere.
  - destruct (Rle_lt_dec y (IZR edge)); [now apply (found_sign (UpTo edge))|].
    eapply keeps_sign_correct, inside_between; [eassumption | simpl in *; lra].
  - destruct (Rle_lt_dec y 0); [now apply (found_sign (UpTo 0))|].
    rewrite <- (Ropp_involutive y), <- value_mirrored.
    apply (found_sign (UpTo 0)); [now apply has_sign_correct | simpl; lra].
  - change (0 < (y - value a y) ^ 2). apply Rcomplements.pow2_gt_0.
    rewrite (value_constant a y 0) by trivial.
    now apply Rminus_eq_contra, Hy.
  - destruct (Rle_lt_dec y (IZR edge)); [now apply (evident_correct (UpTo edge))|].
    destruct (Rle_lt_dec (- y) (IZR edge)).
    { rewrite <- (Ropp_involutive y), <- value_mirrored.
      apply (evident_correct (UpTo edge)); auto using has_sign_correct. }
    assert (R : forall y, apart gaps y -> regular e y)
      by (intros z Hz; eapply (fraction_of_regular _ _ _ (truth z) (Except gaps)); eassumption).
    rewrite <- (extension_apart gaps e R y Hy).
    eapply (throughout_correct _ _ _ truth _ _ _ R); [apply all_signed_correct | eassumption |].
    apply inside_between. simpl. lra.
  - cbn [signed bend across Sub value]. rewrite !value_compose. cbn [value].
    pose proof (fun z => same_correct _ _ _ (truth z) _ (everywhere z)) as equal.
    apply (window_concave (value F) (value p) (value p') (value (slope p'))); try intros z.
    + rewrite (equal z p (slope F)); eauto using smooth.
    + rewrite (equal z p' (slope p)); eauto using smooth.
    + eauto using smooth.
    + apply (found_sign Everywhere p true); auto using has_sign_correct, everywhere.
    + apply (found_sign Everywhere (bend p p' (slope p')) true);
        auto using has_sign_correct, everywhere.
    + apply Rplus_lt_compat_l. rewrite (value_constant a y 0), (value_constant b y 0) by trivial.
      eauto using is_below_correct, inside_point.
Qed.

End Known.

(** * The checker *)

Definition learn (known : knowledge) (s : step) : option knowledge :=
  match s with
  | Exponential u => exponential known u
  | Logarithm b => logarithm known b
  | Root b q => do known <- exponential known (root b q); root_relation known b q
  | Product multiples => do (l, p) <- product known multiples; Some (with_exponential known l p)
  | _ => do (span, e, sign) <- sign_of_step known s; with_sign known span e sign
  end.

Lemma learn_sound known s more : sound known -> learn known s = Some more -> sound more.
Proof.
  intros truth. destruct s; cbn [learn]; intros H; succeeded;
    try (eapply with_sign_sound; [| eassumption | intros; eapply sign_of_step_correct];
         eassumption).
  - eapply exponential_sound; eassumption.
  - eapply logarithm_sound; eassumption.
  - eapply root_relation_sound; [eapply exponential_sound|]; eassumption.
  - apply with_exponential_sound; trivial. intros y. eapply product_correct; eassumption.
Qed.

(* A step that fails adds nothing. *)
Fixpoint learn_all (known : knowledge) (steps : list step) : knowledge :=
  match steps with
  | [] => known
  | s :: rest => learn_all (match learn known s with Some more => more | None => known end) rest
  end.

Lemma learn_all_sound steps : forall known, sound known -> sound (learn_all known steps).
Proof. induction steps; simpl; intros; [|destruct learn eqn:E]; eauto using learn_sound. Qed.

End Checker.

Definition shown_by (bits : positive) (steps : list step) : knowledge :=
  let at_one_y e := enclosure mark_bits e (point mark_bits (Div (Number (-47)) (Number 71))) in
  let sample := map at_one_y (Y :: Pi :: atoms_of steps) in
  learn_all bits (atoms_of steps) (Build_knowledge sample [] [] []) steps.

Theorem shown_by_sound bits steps : sound (atoms_of steps) (shown_by bits steps).
Proof. apply learn_all_sound. now split. Qed.
